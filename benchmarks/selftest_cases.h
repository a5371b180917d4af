/* What the self-test checks. */
#pragma once

#include "bench.h"

/* A family's pattern, or one of two equations that can be solved. */
enum { POISSON = FAMILIES, ELASTICITY };

/* Makes y from x, which both fit A. It is called once with host aij and several times with the device's type, each time
   on a new matrix. */
typedef PetscErrorCode (*Operation)(Mat A, Vec x, Vec y);

typedef struct {
  const char *name;
  Operation operation;
  const char *counter; /* the line of -hipmat_view that shows that the device did the work */
  int problem;
  ValueKind values;
  const char *options;        /* for both sides */
  const char *device_options; /* which override those */
  const char *layout;         /* words that the matrix's view must have afterwards */
} Case;

/* It ends with a case that has no name. */
extern const Case self_test_cases[];
