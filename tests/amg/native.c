/* GAMG and hipgather with the device matrices of a PETSc that has a GPU. In any other PETSc, a host matrix under that
   type's name stands in, which is all that hipmat sees of it. */
#include "problems.h"

#include <petsc/private/petscimpl.h>

#if defined(PETSC_HAVE_HIP)
#define NATIVE "aijhipsparse"
#else
#define NATIVE "aijcusparse"
#endif

static const Problem plate = {ELASTICITY_2D, 400};

static PetscErrorCode CreateNativeSolver(const char options[], Solver *s)
{
  char all[256], name[64];
  MatType host;
  PetscFunctionBeginUser;
  PetscCall(PetscSNPrintf(all, sizeof all, "-type %s %s", PetscDefined(HAVE_DEVICE) ? NATIVE : MATAIJ, options));
  PetscCall(CreateSolver(&plate, all, s));
  if (PetscDefined(HAVE_DEVICE)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatGetType(s->A, &host));
  PetscCall(PetscSNPrintf(name, sizeof name, "%.3s" NATIVE, host));
  PetscCall(PetscObjectChangeTypeName((PetscObject)s->A, name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectSolve(const char what[], Solver *s, PetscInt expected)
{
  PetscInt iterations;
  PetscFunctionBeginUser;
  PetscCall(Solve(s, &iterations));
  Expect(PetscAbsInt(iterations - expected) <= 1, "%s: %d iterations, and %d with sellhip", what, (int)iterations,
         (int)expected);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The rigid body modes and the block size must reach the set-up for the iterations to be sellhip's. */
static PetscErrorCode GamgRunsOnDevice(void)
{
  PetscInt expected;
  PetscReal norm[2];
  Solver ours, native;
  Mat finest;
  PetscFunctionBeginUser;
  PetscCall(CreateSolver(&plate, "", &ours));
  PetscCall(Solve(&ours, &expected));

  const PetscInt64 levels = Counter("device AMG levels");
  PetscCall(CreateNativeSolver("", &native));
  PetscCall(ExpectSolve("First set-up", &native, expected));
  Expect(Counter("device AMG levels") > levels, "PETSc built the levels");

  PetscCall(MatScale(ours.A, 3));
  PetscCall(MatScale(native.A, 3));
  PetscCall(Solve(&ours, &expected));
  PetscCall(ExpectSolve("New values", &native, expected));
  PetscCall(ExpectGalerkin(&native));
  PetscCall(GetLevel(&native, 0, &finest, NULL));
  PetscCall(MatNorm(finest, NORM_FROBENIUS, norm));
  PetscCall(MatNorm(native.A, NORM_FROBENIUS, norm + 1));
  Expect(PetscAbsReal(norm[0] - norm[1]) < PETSC_SMALL * norm[1], "The finest level has old values");

  PetscCall(DestroySolver(&ours));
  PetscCall(DestroySolver(&native));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AReusedPreconditionerSolvesTheNewSystem(void)
{
  PetscInt iterations;
  Solver s;
  PetscFunctionBeginUser;
  PetscCall(CreateNativeSolver("-ksp_type richardson -ksp_reuse_preconditioner", &s));
  PetscCall(Solve(&s, &iterations));
  PetscCall(MatScale(s.A, 1.125));
  PetscCall(Solve(&s, &iterations));
  PetscCall(DestroySolver(&s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HipgatherTakesThem(void)
{
  const PetscInt64 levels = Counter("device AMG levels");
  PetscInt iterations;
  Solver s;
  PetscFunctionBeginUser;
  PetscCall(CreateNativeSolver("-ksp_type hipgather -ksp_hipgather_type cg -ksp_norm_type unpreconditioned", &s));
  PetscCall(Solve(&s, &iterations));
  PetscCall(MatScale(s.A, 3));
  PetscCall(Solve(&s, &iterations));
  Expect(PetscGlobalRank || Counter("device AMG levels") > levels, "PETSc built the levels");
  PetscCall(DestroySolver(&s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It stands for the one that SELL has in a PETSc with HIP, from 3.21. */
static PetscErrorCode ConvertAsPetsc(Mat A, MatType type, PETSC_UNUSED MatReuse reuse, PETSC_UNUSED Mat *B)
{
  SETERRQ(PetscObjectComm((PetscObject)A), PETSC_ERR_USER, "PETSc's converter to %s was reached", type);
}

static PetscErrorCode PetscsSellBecomesOurs(void)
{
  MatType type;
  Mat sell, ours;
  PetscFunctionBeginUser;
  PetscCall(MatCreate(PETSC_COMM_SELF, &sell));
  PetscCall(PetscObjectComposeFunction((PetscObject)sell, "MatConvert_seqsell_seqsellhip_C", ConvertAsPetsc));
  PetscCall(MatSetSizes(sell, 3, 3, 3, 3));
  PetscCall(MatSetType(sell, MATSEQSELL));
  PetscCall(MatSeqSELLSetPreallocation(sell, 1, NULL));
  for (PetscInt i = 0; i < 3; i++) PetscCall(MatSetValue(sell, i, i, 2, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(sell, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(sell, MAT_FINAL_ASSEMBLY));

  PetscCall(MatConvert(sell, MATSELLHIP, MAT_INITIAL_MATRIX, &ours));
  PetscCall(MatGetType(ours, &type));
  Expect(!strcmp(type, "seqaijsellhip"), "The result has type %s", type);
  PetscCall(MatDestroy(&sell));
  PetscCall(MatDestroy(&ours));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(HipmatInitializePackage());
  PetscCall(GamgRunsOnDevice());
  PetscCall(AReusedPreconditionerSolvesTheNewSystem());
  PetscCall(HipgatherTakesThem());
  PetscCall(PetscsSellBecomesOurs());
  PetscCall(PetscFinalize());
  return 0;
}
