/* The operations of optimisation within bounds, on the device. PETSc has them only as loops over host arrays. */
#pragma once

#include "petsc/compat/compat.h"

#if !HM_COMPLEX
typedef struct {
  Vec x, lower, upper;
} HmBounded;

/* Whether these, and `count` more, are all ours, of one size, and have room on the device. The rest of this file
   requires that. Collective if `agree` is true, and then the same on all ranks. */
PetscErrorCode HmBoundedIsOnDevice(HmBounded point, PetscInt count, const Vec more[], PetscBool agree, PetscBool *is);

/* As VecMedian(), VecBoundGradientProjection(), VecFischer(), VecStepBoundInfo() and TaoBoundSolution(). */
PetscErrorCode HmBoundedMedian(HmBounded point, Vec y);
PetscErrorCode HmBoundedProjectGradient(HmBounded point, Vec gradient, Vec y);
PetscErrorCode HmBoundedFischer(HmBounded point, Vec f, Vec y);
PetscErrorCode HmBoundedStepLengths(HmBounded point, Vec direction, PetscReal *least, PetscReal *least_before_blocked,
                                    PetscReal *greatest);
PetscErrorCode HmBoundedSnap(HmBounded point, PetscReal margin, Vec y, PetscInt *snapped);

/* An empty set is NULL. */
enum { HM_SET_FREE, HM_SET_AT_LOWER, HM_SET_AT_UPPER, HM_SET_FIXED, HM_SET_ACTIVE, HM_SETS };
/* As TaoEstimateActiveBounds(): replaces the sets, and may reduce the margin. The device remembers them. */
PetscErrorCode HmBoundedFindActive(HmBounded point, Vec gradient, Vec step, Vec work, PetscReal length,
                                   PetscReal *margin, IS *const sets[HM_SETS]);
/* As VecISSet(), for any vector. `done` is false where that is better left to the host. */
PetscErrorCode HmBoundedSetActive(Vec y, IS is, PetscReal value, PetscBool *done);
/* As TaoBoundStep(), if the sets are unchanged ones from HmBoundedFindActive(); else `done` is false. */
PetscErrorCode HmBoundedStepToActive(HmBounded point, IS at_lower, IS at_upper, IS fixed, PetscReal scale, Vec step,
                                     PetscBool *done);
#endif
