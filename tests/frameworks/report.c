static const char help[] = "What the report says of solves, and which remedies it gives.\n"
                           "  -only TEXT  the one case to run, since a report cannot be cleared\n";
#include "problem.h"

typedef struct {
  const char *name;
  PetscErrorCode (*run)(void);
  const char *said[3], *not_said[2];
} Case;

static PetscErrorCode SolveWith(Mat A, const char options[], Vec model)
{
  KSP ksp;
  Vec b, x;
  PetscFunctionBeginUser;
  PetscCall(UseOptions(options));
  PetscCall(model ? VecDuplicate(model, &b) : VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, ROWS, &b));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(FillOnHost(b, 1));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetTolerances(ksp, 0, 0, PETSC_DEFAULT, 6));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(MatType type, const char options[], PetscBool on_device)
{
  Vec model = NULL;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateLaplacian(type, 0.01, &A));
  if (on_device) PetscCall(MatCreateVecs(A, &model, NULL));
  PetscCall(SolveWith(A, options, model));
  PetscCall(VecDestroy(&model));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HostAIJ(void) { return Solve(MATAIJ, "-ksp_type cg -pc_type jacobi", PETSC_FALSE); }
static PetscErrorCode HostPC(void) { return Solve(MATSELLHIP, "-ksp_type gmres -pc_type kaczmarz", PETSC_TRUE); }
static PetscErrorCode HeldByPetsc(void) { return Solve(MATSELLHIP, "-ksp_type fbcgsr -pc_type none", PETSC_TRUE); }

static PetscErrorCode Multiply(PetscBool host_vectors)
{
  PetscScalar *array;
  Vec x, y;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateLaplacian(MATSELLHIP, 0.01, &A));
  PetscCall(host_vectors ? VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, ROWS, &x) : MatCreateVecs(A, &x, NULL));
  PetscCall(VecDuplicate(x, &y));
  PetscCall(VecSet(x, 1));
  PetscCall(VecGetArray(x, &array));
  PetscCall(MatMult(A, x, y));
  PetscCall(VecRestoreArray(x, &array));

  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HostVectors(void)
{
  Mat shell;
  Vec v;
  PetscFunctionBeginUser;
  PetscCall(MatCreateShell(PETSC_COMM_WORLD, PETSC_DECIDE, PETSC_DECIDE, ROWS, ROWS, NULL, &shell));
  PetscCall(MatCreateVecs(shell, &v, NULL));
  Expect(IsDeviceVector(v), "A shell does not follow -vec_type");
  PetscCall(VecDestroy(&v));
  PetscCall(MatDestroy(&shell));
  PetscFunctionReturn(Multiply(PETSC_TRUE));
}

static PetscErrorCode HeldByProgram(void) { return Multiply(PETSC_FALSE); }

/* The matrix is converted by whichever use comes first, and so is one that replaces it. */
static PetscErrorCode Converted(void)
{
  enum { VECTORS, MULTIPLY, OPERATOR, NEXT_OPERATOR, USES };
  Vec x, y, made = NULL;
  MatType type;
  KSP ksp;
  PetscFunctionBeginUser;
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, ROWS, &x));
  PetscCall(VecDuplicate(x, &y));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  for (int use = VECTORS; use < USES; use++) {
    Mat A;
    PetscCall(CreateLaplacian(MATAIJ, 0.01, &A));
    if (use == VECTORS) PetscCall(MatCreateVecs(A, &made, NULL));
    if (use == MULTIPLY) PetscCall(MatMult(A, x, y));
    if (use >= OPERATOR) PetscCall(KSPSetOperators(ksp, A, A));
    if (use >= OPERATOR) PetscCall(KSPSetUp(ksp));
    PetscCall(MatGetType(A, &type));
    Expect(strstr(type, MATSELLHIP), "Use %d left the type %s", use, type);
    PetscCall(MatDestroy(&A));
  }
  Expect(IsDeviceVector(made), "A converted matrix made a host vector");

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&made));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscFunctionReturn(HostAIJ());
}

static PetscErrorCode Double(PETSC_UNUSED Mat A, Vec x, Vec y) { return VecAXPBY(y, 2, 0, x); }

/* Neither a conversion nor a gathered copy would have the program's multiply. */
static PetscErrorCode OwnMultiply(void)
{
  PetscReal norm;
  Vec b, x;
  KSP ksp;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(CreateLaplacian(MATAIJ, 0.01, &A));
  PetscCall(MatSetOperation(A, MATOP_MULT, (void *)Double));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 2));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetTolerances(ksp, 1e-10, 0, PETSC_DEFAULT, 1000));
  PetscCall(UseOptions("-pc_type none"));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(VecNorm(x, NORM_INFINITY, &norm));
  Expect(PetscAbsReal(norm - 1) < 1e-8, "The solution has the norm %g", (double)norm);

  PetscCall(KSPSetType(ksp, KSPHIPGATHER));
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode refusal = KSPSetUp(ksp);
  PetscCall(PetscPopErrorHandler());
  Expect(refusal == PETSC_ERR_SUP, "hipgather took the matrix");

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscFunctionReturn(MatDestroy(&A));
}

static const Case cases[] = {
    {"own-multiply", OwnMultiply, {"MatSetOperation"}, {NULL}},
    {"unused", HostAIJ, {"nothing ran on the device", "-hipmat_convert sellhip"}, {"per iteration"}},
    {"converted", Converted, {"per iteration: 0.0", "solver iterations: 4\n"}, {"-hipmat_convert", "in iterations"}},
    {"host-pc",
     HostPC,
     {"fallback in PCApply", "kaczmarz works on", "in iterations"},
     {"per iteration: 0.", "per iteration: 1."}},
    {"petsc-holds", HeldByPetsc, {"PETSc or SLEPc holds"}, {"VecRestoreArray", "-vec_type"}},
    {"program-holds", HeldByProgram, {"VecRestoreArray"}, {"-vec_type"}},
    {"option-given", HostVectors, {"with host vectors", "MatCreateVecs"}, {"-vec_type"}},
};

static PetscErrorCode Judge(const Case *c)
{
  static char text[8192];
  FILE *file = fmemopen(text, sizeof text - 1, "w");
  PetscViewer viewer;
  PetscFunctionBeginUser;
  PetscCall(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
  PetscCall(HipmatView(viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  Expect(fclose(file) == 0, "The report was too long");
  if (PetscGlobalRank) PetscFunctionReturn(PETSC_SUCCESS);

  for (int i = 0; i < LENGTH(c->said) && c->said[i]; i++)
    Expect(strstr(text, c->said[i]), "No \"%s\" in\n%s", c->said[i], text);
  for (int i = 0; i < LENGTH(c->not_said) && c->not_said[i]; i++)
    Expect(!strstr(text, c->not_said[i]), "\"%s\" in\n%s", c->not_said[i], text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  const Case *c = cases;
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  while (c < cases + LENGTH(cases) && !IsChosen(c->name)) c++;
  Expect(c < cases + LENGTH(cases), "There is no such case");

  PetscCall(c->run());
  PetscCall(Judge(c));
  PetscCall(PetscFinalize());
  return 0;
}
