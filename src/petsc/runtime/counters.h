/* What ran on the device, and every use of the host. */
#pragma once

#include "petsc/compat/compat.h"

typedef enum {
  HM_COUNT_MULT,
  HM_COUNT_MULT_TRANSPOSE,
  HM_COUNT_SOLVE,
  HM_COUNT_SOR,
  HM_COUNT_FACTOR,
  HM_COUNT_PRODUCT,
  HM_COUNT_PRODUCT_SYMBOLIC,
  HM_COUNT_AMG_LEVEL,
  HM_COUNT_COO,
  HM_COUNT_UPDATE,
  HM_COUNT_VEC,
  HM_COUNT_SCATTER,
  HM_COUNT_LAYOUT,
  HM_COUNT_ANALYSIS,
  HM_COUNT_VALUE_UPLOAD,
  HM_COUNT_FALLBACK,
  HM_COUNT_HOST_ACCESS,
  HM_COUNT_HOST_AIJ_SOLVE,
  HM_COUNT_ITERATION,
  HM_COUNT_ITERATION_BYTES,
  HM_COUNT_OTHER_BYTES,
  HM_COUNT_TO_DEVICE, /* from here on they are the device layer's */
  HM_COUNT_TO_HOST,
  HM_COUNT_DOWNLOAD_TIME,
  HM_COUNT_LAUNCH,
  HM_COUNT_MEMORY,
  HM_COUNT_PEAK_MEMORY,
  HM_COUNTERS
} HmCounter;

extern const char *const HmCounterNames[HM_COUNTERS];
void HmCount(HmCounter counter);
PetscInt64 HmCounterValue(HmCounter counter);

/* Fixed in size, so that ranks can send it as bytes. */
typedef struct {
  char operation[64], remedy[120];
  PetscInt64 calls, bytes, calls_in_iterations, bytes_in_iterations;
  HmCounter kind; /* HM_COUNT_FALLBACK or HM_COUNT_HOST_ACCESS */
} HmHostUse;

enum { HM_MAX_HOST_USES = 96 };
typedef struct {
  HmHostUse use[HM_MAX_HOST_USES];
  int count;
} HmHostUses;

/* An operation on our types ran on the host, or had to stage a host vector. The remedy may be NULL. */
void HmFallback(const char operation[], size_t bytes, const char remedy[]);
/* Host code asked for a vector's entries, which had to be fetched. The caller is found on the stack. */
void HmHostAccess(size_t bytes);
/* False where PETSc works on vectors of its own, about which a program can do nothing. */
PetscBool HmProgramChoseVectors(void);
const HmHostUses *HmAllHostUses(void);
void HmAddHostUse(HmHostUses *uses, const HmHostUse *use);
void HmResetCounters(void);
