/* Replaces: the solves of the Krylov methods chebyshev and richardson, where they smooth with Jacobi on our matrices.
   Why: the smoothers are made and named by multigrid, and a type of our own would lose the program's settings.
   Without it: each step is a multiply and three or four passes over vectors, each with a launch of its own. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/pc/operator.h"
#include "petsc/pc/smoother.h"

static PetscErrorCode (*create_chebyshev)(KSP), (*set_up_chebyshev)(KSP), (*create_richardson)(KSP);
static PetscErrorCode (*parent_solve[HM_POLYNOMIALS])(KSP);

static PetscErrorCode Solve(KSP ksp, HmPolynomial polynomial)
{
  PetscBool done;
  PetscFunctionBegin;
  PetscCall(HmSmooth(ksp, polynomial, &done));
  if (!done) PetscCall(parent_solve[polynomial](ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveRichardson(KSP ksp) { return Solve(ksp, HM_RICHARDSON); }
static PetscErrorCode SolveFirstKind(KSP ksp) { return Solve(ksp, HM_FIRST_KIND); }
static PetscErrorCode SolveFourthKind(KSP ksp) { return Solve(ksp, HM_FOURTH_KIND); }

static void WrapSolve(KSP ksp, HmPolynomial polynomial)
{
  PetscErrorCode (*const ours[HM_POLYNOMIALS])(KSP) = {SolveRichardson, SolveFirstKind, SolveFourthKind};
  if (ksp->ops->solve != ours[polynomial]) parent_solve[polynomial] = ksp->ops->solve;
  ksp->ops->solve = ours[polynomial];
}

/* Where Chebyshev has kinds, each set-up chooses the solve. */
static PetscErrorCode SetUpChebyshev(KSP ksp)
{
  PetscBool known;
  PetscFunctionBegin;
  PetscCall(set_up_chebyshev(ksp));
  if (!ksp->pc->mat || !HmOperatorMultiply(ksp->pc->mat)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmKrylovDataIsKnown(&known));
  if (known) WrapSolve(ksp, HmChebyshevIsFirstKind((HmChebyshevData *)ksp->data) ? HM_FIRST_KIND : HM_FOURTH_KIND);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateChebyshev(KSP ksp)
{
  PetscFunctionBegin;
  PetscCall(create_chebyshev(ksp));
  if (!HM_CHEBYSHEV_HAS_KINDS) {
    WrapSolve(ksp, HM_FIRST_KIND);
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  set_up_chebyshev = ksp->ops->setup;
  ksp->ops->setup = SetUpChebyshev;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateRichardson(KSP ksp)
{
  PetscFunctionBegin;
  PetscCall(create_richardson(ksp));
  WrapSolve(ksp, HM_RICHARDSON);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSmoothersRegister(void)
{
  PetscFunctionBegin;
  PetscCall(KSPInitializePackage());
  PetscCall(PetscFunctionListFind(KSPList, KSPCHEBYSHEV, &create_chebyshev));
  PetscCall(PetscFunctionListFind(KSPList, KSPRICHARDSON, &create_richardson));
  PetscCall(KSPRegister(KSPCHEBYSHEV, CreateChebyshev));
  PetscCall(KSPRegister(KSPRICHARDSON, CreateRichardson));
  PetscFunctionReturn(PETSC_SUCCESS);
}
