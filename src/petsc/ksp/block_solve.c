#include "petsc/ksp/block_solve.h"

#include "petsc/mat/dense/state.h"

static PetscErrorCode GetCopy(Mat A, PetscBool with_entries, Mat *copy)
{
  PetscFunctionBegin;
  *copy = A;
  if (!HmMatIsDense(A) || HmDenseIsOurs(A)) PetscFunctionReturn(PetscObjectReference((PetscObject)A));

  PetscCall(MatCreate(PetscObjectComm((PetscObject)A), copy));
  PetscCall(PetscLayoutReference(A->rmap, &(*copy)->rmap));
  PetscCall(PetscLayoutReference(A->cmap, &(*copy)->cmap));
  PetscCall(MatSetType(*copy, HmDenseIsParallel(A) ? MATMPIDENSEHIP : MATSEQDENSEHIP));
  PetscCall(MatSetUp(*copy));
  if (with_entries) PetscCall(MatCopy(A, *copy, SAME_NONZERO_PATTERN));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSolveOnDeviceCopies(HmBlockSolve solve, KSP ksp, Mat B, Mat X)
{
  PetscBool has_guess;
  Mat b, x;
  PetscFunctionBegin;
  PetscCall(KSPGetInitialGuessNonzero(ksp, &has_guess));
  PetscCall(GetCopy(B, PETSC_TRUE, &b));
  PetscCall(GetCopy(X, has_guess, &x));

  const PetscErrorCode error = solve(ksp, b, x);
  if (x != X && x->assembled) PetscCall(MatCopy(x, X, SAME_NONZERO_PATTERN));
  PetscCall(MatDestroy(&b));
  PetscCall(MatDestroy(&x));
  PetscFunctionReturn(error);
}
