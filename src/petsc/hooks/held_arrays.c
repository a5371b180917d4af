/* Replaces the constructor of seqaij, so that every such matrix counts the pointers to its values that are out.

   PETSc keeps no such count. Without this hook, a program that got the array, made the matrix one of ours and then
   wrote through it would multiply with the old values. */
#include "petsc/compat/aij.h"
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/host_csr.h"

static HmMatMethod parent;

static PetscErrorCode Create(Mat A)
{
  PetscFunctionBegin;
  PetscCall(parent(A));
  if (HmMatIsPlain(A)) HmHostCountHolds(A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An unknown layout is tried only when a matrix becomes ours, and must not be written to before that. */
PetscErrorCode HmHeldArraysRegister(void)
{
  return HM_AIJ_LAYOUT_IS_KNOWN ? HmWrapMat(MATSEQAIJ, Create, &parent) : PETSC_SUCCESS;
}
