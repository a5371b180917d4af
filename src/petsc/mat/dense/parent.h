/* SeqDense and MPIDense as PETSc defines them, for the calls that densehip passes on. */
#pragma once

#include "petsc/compat/dense.h"

PetscBool HmMatIsDense(Mat A);
static inline PetscBool HmDenseIsParallel(Mat A)
{
  return ((PetscObject)A)->type_name[0] == 'm' ? PETSC_TRUE : PETSC_FALSE;
}

/* Examines both classes, once. Fails if they are not as compat/dense.h describes them. */
PetscErrorCode HmDenseLearnParents(void);
const struct _MatOps *HmDenseParentOpsOf(PetscBool parallel);
/* Those of a host matrix of A's kind. */
static inline const struct _MatOps *HmDenseParentOps(Mat A) { return HmDenseParentOpsOf(HmDenseIsParallel(A)); }
PetscFunctionList HmDenseParentFunctions(Mat A);

/* Calls the function that a host matrix of A's kind has under that name, as PetscUseMethod() would. */
#define HmDenseCallParent(A, name, parameters, arguments)                                                              \
  do {                                                                                                                 \
    PetscErrorCode(*hm_function) parameters; /* NOLINT(bugprone-macro-parentheses) */                                  \
    PetscCall(PetscFunctionListFind(HmDenseParentFunctions(A), name, &hm_function));                                   \
    PetscCall(hm_function arguments);                                                                                  \
  } while (0)

typedef struct {
  const char *name;
  void (*function)(void);
} HmDenseMethod;
#define HM_DENSE_METHOD(name, function)                                                                                \
  {                                                                                                                    \
    name "_C", (void (*)(void))(function)                                                                              \
  }

/* Puts ours in the place of each of these methods that the parent has. */
PetscErrorCode HmDenseOverride(Mat A, size_t count, const HmDenseMethod methods[]);
