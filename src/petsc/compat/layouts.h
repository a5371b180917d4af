/* Private structures of PETSc whose headers are not installed. They are the same from 3.18 to 3.26. */
#pragma once

#include "petsc/compat/compat.h"

#include <petscksp.h>

/* VecNestGetSubVecs() would raise the state, and nothing gives out the index sets. */
typedef struct {
  PetscInt count;
  Vec *part;
  IS *indices;
} HmNest;

static inline const HmNest *HmNestOf(Vec v) { return v->data; }

#define HM_GASM_IS_KNOWN PETSC_VERSION_LT(3, 27, 0)
/* The start of GASM's data. Fields that we never touch have no real name. */
typedef struct {
  PetscInt number0, count, numbers1[2];
  PCGASMType type;
  PetscBool flags[6];
  void *pointers0[2];
  KSP *solvers;
  void *pointer1;
  Vec joined_x, joined_y; /* all of a rank's subdomains, one after the other */
  Vec *x, *y;
  VecScatter to_outer, to_inner, to_permuted;
} HmGasm;

#define HM_EXPORTS_TAO_BOUNDS PETSC_VERSION_GE(3, 20, 0)
#if !HM_EXPORTS_TAO_BOUNDS
/* The start of the data of TAO's bounded Newton methods. */
enum { HM_NO_ESTIMATE, HM_BERTSEKAS };
typedef struct {
  void *pointers0[4];
  PetscInt numbers0[2];
  void *pointer1;
  Vec step, work;
  void *pointers2[11];
  IS inactive, active, at_lower, at_upper, fixed;
  PetscReal reals0[4], margin, trial_length;
  void *pointer3;
  Mat inverse;
  Vec least_diagonal, greatest_diagonal;
  PetscReal reals1[48];
  PetscInt numbers1[4], estimate;
} HmBoundedNewton;
#endif
