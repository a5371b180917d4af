/* What a program tells its preconditioner reaches the solving ranks, or is refused with the reason. */
#include "systems.h"

#include <petsc/private/matimpl.h>

static const Shape scalar = {8, 1, EVEN, 0, PETSC_FALSE}, plane = {10, 2, EVEN, 0, PETSC_FALSE};

typedef PetscErrorCode (*Prepare)(PC, Mat);

/* One solve through hipgather. It must converge or, if `refusal` is given, say that. `prepare` may be NULL. */
static PetscErrorCode Run(Shape shape, const char options[], Prepare prepare, const char refusal[],
                          PetscInt *iterations)
{
  Pair pair;
  Mat A;
  PC pc;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix(shape, &A));
  PetscCall(PairCreate("gmres", options, A, A, &pair));
  PetscCall(KSPGetPC(pair.ksp[GATHERED], &pc));
  if (prepare) PetscCall(prepare(pc, A));
  if (refusal) PetscCall(ExpectRefusal(pair.ksp[GATHERED], pair.b, pair.x[GATHERED], refusal));
  else PetscCall(ExpectSolves(pair.ksp[GATHERED], pair.b, pair.x[GATHERED], iterations));
  PetscCall(PairDestroy(&pair));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The call must do what the options do, and something else than leaving both out. */
static PetscErrorCode ExpectCallCounts(Shape shape, const char base[], Prepare call, const char options[])
{
  PetscInt without, by_call, by_options;
  char both[256];
  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(both, sizeof both, "%s %s", base, options));
  PetscCall(Run(shape, base, NULL, NULL, &without));
  PetscCall(Run(shape, base, call, NULL, &by_call));
  PetscCall(Run(shape, both, NULL, NULL, &by_options));
  Expect(by_call == by_options && by_call != without, "%s: %d iterations by call, %d by option, %d without", both,
         (int)by_call, (int)by_options, (int)without);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetOmega(PC pc, PETSC_UNUSED Mat A) { return PCSORSetOmega(pc, 0.3); }

static PetscErrorCode SplitByComponent(PC pc, Mat A)
{
  PetscFunctionBeginUser;
  PetscCall(PCSetType(pc, PCFIELDSPLIT));
  for (PetscInt c = 0; c < 2; c++) {
    IS split;
    PetscCall(ISCreateStride(PETSC_COMM_WORLD, A->rmap->n / 2, A->rmap->rstart + c, 2, &split));
    PetscCall(PCFieldSplitSetIS(pc, c ? "v" : "u", split));
    PetscCall(ISDestroy(&split));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CallsAndOptionsCount(void)
{
  PetscInt named, numbered;
  PetscBool several;
  PetscFunctionBeginUser;
  PetscCall(ExpectCallCounts(scalar, "-pc_type sor", SetOmega, "-pc_sor_omega 0.3"));
  PetscCall(Run(scalar, "", NULL, NULL, &named));
  PetscCall(Run(scalar, "-pc_type asm -sub_pc_type lu -pc_asm_overlap 8", NULL, NULL, &numbered));
  Expect(numbered < named, "The options of the subdomains' solvers had no effect");

  /* With several solving ranks, each has the same number of subdomains whatever its rows. */
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_hipgather_solvers_per_node", &several));
  PetscCall(Run(scalar, "-pc_type asm -pc_asm_blocks 64 -pc_asm_overlap 0", NULL, NULL, &named));
  PetscCall(Run(scalar, "-pc_type jacobi", NULL, NULL, &numbered));
  Expect(several || named == numbered, "A subdomain for each row takes %d iterations, Jacobi %d", (int)named,
         (int)numbered);

  PetscCall(Run(plane, "-fieldsplit_u_pc_type none -fieldsplit_v_pc_type jacobi", SplitByComponent, NULL, &named));
  PetscCall(
      Run(plane, "-pc_type fieldsplit -fieldsplit_0_pc_type none -fieldsplit_1_pc_type jacobi", NULL, NULL, &numbered));
  Expect(named == numbered, "Splits by index set take %d iterations, by block size %d", (int)named, (int)numbered);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateCoordinates(Mat A, Vec *coordinates)
{
  PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(A, coordinates, NULL));
  PetscCall(VecGetArrayWrite(*coordinates, &array));
  for (PetscInt row = A->rmap->rstart; row < A->rmap->rend; row++) {
    const PetscInt point = row / 2, place = row % 2 ? point / plane.side : point % plane.side;
    array[row - A->rmap->rstart] = (PetscReal)place;
  }
  PetscCall(VecRestoreArrayWrite(*coordinates, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetCoordinates(PC pc, Mat A)
{
  const PetscScalar *array;
  PetscReal *real;
  Vec coordinates;
  PetscFunctionBeginUser;
  PetscCall(CreateCoordinates(A, &coordinates));
  PetscCall(PetscMalloc1(A->rmap->n + 1, &real));
  PetscCall(VecGetArrayRead(coordinates, &array));
  for (PetscInt i = 0; i < A->rmap->n; i++) real[i] = PetscRealPart(array[i]);
  PetscCall(VecRestoreArrayRead(coordinates, &array));
  PetscCall(PCSetCoordinates(pc, 2, A->rmap->n / 2, real));
  PetscCall(PetscFree(real));
  PetscCall(VecDestroy(&coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetRigidModes(PETSC_UNUSED PC pc, Mat A)
{
  MatNullSpace modes;
  Vec coordinates;
  PetscFunctionBeginUser;
  PetscCall(CreateCoordinates(A, &coordinates));
  PetscCall(MatNullSpaceCreateRigidBody(coordinates, &modes));
  PetscCall(MatSetNearNullSpace(A, modes));
  PetscCall(MatNullSpaceDestroy(&modes));
  PetscCall(VecDestroy(&coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program's PC leads to the solving rank's levels. Three rigid modes make coarse blocks of three. */
static PetscErrorCode MultigridGetsModesAndFlags(void)
{
  static const Prepare ways[] = {SetCoordinates, SetRigidModes};
  PetscFunctionBeginUser;
  for (int way = 0; way < LENGTH(ways); way++) {
    PetscInt iterations, levels, height = 0, width = 0;
    PetscBool known, definite;
    Mat A, P, gathered;
    KSP smoother;
    Pair pair;
    PC pc;
    PetscCall(CreateGridMatrix(plane, &A));
    PetscCall(MatSetOption(A, MAT_SPD, PETSC_TRUE));
    PetscCall(PairCreate("cg", "-pc_type gamg -mg_levels_pc_type jacobi", A, A, &pair));
    PetscCall(KSPGetPC(pair.ksp[GATHERED], &pc));
    PetscCall(ways[way](pc, A));
    PetscCall(ExpectSolves(pair.ksp[GATHERED], pair.b, pair.x[GATHERED], &iterations));

    PetscCall(PCMGGetLevels(pc, &levels));
    Expect(levels > 1 || A->rmap->rstart, "The first rank has no levels");
    if (levels > 1) {
      PetscCall(PCMGGetInterpolation(pc, levels - 1, &P));
      PetscCall(MatGetBlockSizes(P, &height, &width));
      Expect(height == 2 && width == 3, "The interpolation has blocks of %d x %d", (int)height, (int)width);
      PetscCall(PCMGGetSmoother(pc, levels - 1, &smoother));
      PetscCall(KSPGetOperators(smoother, &gathered, NULL));
      PetscCall(MatIsSPDKnown(gathered, &known, &definite));
      Expect(known && definite, "MAT_SPD was lost");
    }
    PetscCall(MatScale(A, 2));
    PetscCall(ExpectSolves(pair.ksp[GATHERED], pair.b, pair.x[GATHERED], &iterations));
    PetscCall(PairDestroy(&pair));
    PetscCall(MatDestroy(&A));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetSubdomain(PC pc, Mat A)
{
  IS own;
  PetscFunctionBeginUser;
  PetscCall(ISCreateStride(PETSC_COMM_SELF, A->rmap->n, A->rmap->rstart, 1, &own));
  PetscCall(PCASMSetLocalSubdomains(pc, 1, &own, NULL));
  PetscCall(ISDestroy(&own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HideOperator(PC pc, Mat A)
{
  Mat hidden;
  PetscFunctionBeginUser;
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, A->rmap->n, A->rmap->n, A->rmap->N, A->rmap->N, NULL, &hidden));
  PetscCall(PCSetOperators(pc, hidden, A));
  PetscCall(MatDestroy(&hidden));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RemoveNothing(PETSC_UNUSED MatNullSpace space, PETSC_UNUSED Vec v, PETSC_UNUSED void *context)
{
  return PETSC_SUCCESS;
}

static PetscErrorCode SetNullSpaceFunction(PETSC_UNUSED PC pc, Mat A)
{
  MatNullSpace space;
  PetscFunctionBeginUser;
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 0, NULL, &space));
  PetscCall(MatNullSpaceSetFunction(space, RemoveNothing, NULL));
  PetscCall(MatSetNullSpace(A, space));
  PetscCall(MatNullSpaceDestroy(&space));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FailedSetUpIsAReason(void)
{
  Pair pair;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateGridMatrix(scalar, &A));
  PetscCall(MatZeroEntries(A));
  PetscCall(PairCreate("gmres", "-pc_type bjacobi -sub_pc_type lu", A, A, &pair));
  PetscCall(PairSolve(&pair, KSPSolve));
  PetscCall(PairDestroy(&pair));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WhatCannotMoveSaysWhy(void)
{
  PetscFunctionBeginUser;
  PetscCall(Run(scalar, "-pc_type shell", NULL, "it calls the program", NULL));
  PetscCall(Run(scalar, "-pc_type mg", NULL, "levels come from a DM", NULL));
  PetscCall(Run(scalar, "-pc_type asm", SetSubdomain, "subdomains come from the program", NULL));
  PetscCall(Run(scalar, "-pc_type jacobi", HideOperator, "operator, which has type shell", NULL));
  PetscCall(Run(scalar, "-pc_type jacobi", SetNullSpaceFunction, "removed by a function", NULL));

  /* These fail on the solving ranks only: one in the set-up, one in the solve. */
  PetscCall(Run(scalar, "-pc_type bjacobi -sub_pc_type unheard", NULL, "unheard", NULL));
  PetscCall(Run(scalar, "-pc_type bjacobi -sub_pc_type shell", NULL, "apply", NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(CallsAndOptionsCount());
  PetscCall(MultigridGetsModesAndFlags());
  PetscCall(FailedSetUpIsAReason());
  PetscCall(WhatCannotMoveSaysWhy());
  PetscCall(PetscFinalize());
  return 0;
}
