/* Replaces: the solve of the Krylov methods ibcgs and fbcgsr, by one that first takes out their vectors' arrays.
   Why: they restore each array at once and go on using the pointer, which no vector can see.
   Without it: their loops and the device's operations work on different copies, and they report a wrong solution. */
#include "petsc/hooks/vec_hooks.h"
#include "petsc/vec/vec.h"

#include <petsc/private/kspimpl.h>

enum { IBCGS, FBCGSR, METHODS };
static struct {
  KSPType type;
  PetscErrorCode (*create)(KSP), (*solve)(KSP);
} parents[METHODS] = {{.type = KSPIBCGS}, {.type = KSPFBCGSR}};

/* Vector -2 is the right-hand side, and -1 the solution. */
enum { FIRST = -2 };
static Vec VectorOf(KSP ksp, PetscInt i)
{
  if (i >= 0) return ksp->work[i];
  return i == FIRST ? ksp->vec_rhs : ksp->vec_sol;
}

static hm_access AccessTo(PetscInt i) { return i == FIRST ? HM_READ : HM_READ_WRITE; }

/* They refuse a vector that is not "native", which a standard one denies here while its array is out. */
static PetscErrorCode SolveAsNative(KSP ksp, int method)
{
  Vec b = ksp->vec_rhs;
  const PetscBool native = b->petscnative;
  PetscBool standard;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)b, &standard, VECSEQ, VECMPI, ""));
  if (standard) b->petscnative = PETSC_TRUE;
  const PetscErrorCode error = parents[method].solve(ksp);
  b->petscnative = native;
  PetscFunctionReturn(error);
}

static PetscErrorCode Solve(KSP ksp, int method)
{
  PetscErrorCode error = PETSC_SUCCESS;
  PetscInt held = FIRST;
  PetscScalar *array;
  PetscFunctionBegin;
  while (!error && held < ksp->nwork) {
    if (HmVecIsOurs(VectorOf(ksp, held))) error = HmVecGetHostArray(VectorOf(ksp, held), AccessTo(held), &array);
    if (!error) held++;
  }
  if (HmVecIsOurs(ksp->vec_sol)) error = HmShareError(PetscObjectComm((PetscObject)ksp), error);

  if (!error) error = SolveAsNative(ksp, method);
  for (PetscInt i = FIRST; i < held; i++)
    if (HmVecIsOurs(VectorOf(ksp, i))) PetscCall(HmVecRestoreHostArray(VectorOf(ksp, i), AccessTo(i)));
  PetscFunctionReturn(error);
}

static PetscErrorCode Create(KSP ksp, int method, PetscErrorCode (*solve)(KSP))
{
  PetscFunctionBegin;
  PetscCall(parents[method].create(ksp));
  parents[method].solve = ksp->ops->solve;
  ksp->ops->solve = solve;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveIBCGS(KSP ksp) { return Solve(ksp, IBCGS); }
static PetscErrorCode SolveFBCGSR(KSP ksp) { return Solve(ksp, FBCGSR); }
static PetscErrorCode CreateIBCGS(KSP ksp) { return Create(ksp, IBCGS, SolveIBCGS); }
static PetscErrorCode CreateFBCGSR(KSP ksp) { return Create(ksp, FBCGSR, SolveFBCGSR); }

PetscErrorCode HmKeptArraysRegister(void)
{
  PetscErrorCode (*const ours[])(KSP) = {CreateIBCGS, CreateFBCGSR};
  PetscFunctionBegin;
  PetscCall(KSPInitializePackage());
  for (int method = 0; method < METHODS; method++) {
    PetscCall(PetscFunctionListFind(KSPList, parents[method].type, &parents[method].create));
    PetscCall(KSPRegister(parents[method].type, ours[method]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
