#include "scenarios.h"

#include <petscksp.h>

enum { ROWS = 12, PER_ROW = 5 };

/* A symmetric, dominant band that wraps around, so that every rank has a halo. */
static void Entry(PetscInt size, PetscInt row, int k, PetscInt *column, PetscScalar *value)
{
  static const int offsets[PER_ROW] = {0, 1, -1, 4, -4};
  *column = (row + offsets[k] + size) % size;
  *value = k ? -1 - (row + *column) % 3 : 20 + row % 2;
}

PetscErrorCode CreateObjects(MPI_Comm comm, MatType type, Objects *o)
{
  PetscInt first, size, column;
  PetscScalar value;
  PetscFunctionBeginUser;
  *o = (Objects){.ours = strcmp(type, MATAIJ) ? PETSC_TRUE : PETSC_FALSE};
  PetscCall(MatCreate(comm, &o->A));
  PetscCall(MatSetSizes(o->A, ROWS, ROWS, PETSC_DECIDE, PETSC_DECIDE));
  PetscCall(MatSetType(o->A, type));
  PetscCall(MatSeqAIJSetPreallocation(o->A, PER_ROW, NULL));
  PetscCall(MatMPIAIJSetPreallocation(o->A, PER_ROW, NULL, PER_ROW, NULL));
  PetscCall(MatGetSize(o->A, &size, NULL));
  PetscCall(MatGetOwnershipRange(o->A, &first, NULL));
  for (int e = 0; e < ROWS * PER_ROW; e++) {
    Entry(size, first + e / PER_ROW, e % PER_ROW, &column, &value);
    PetscCall(MatSetValue(o->A, first + e / PER_ROW, column, value, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(o->A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(o->A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatCreateVecs(o->A, &o->x, &o->y));
  PetscCall(VecDuplicate(o->y, &o->z));
  PetscCall(FillOnHost(o->x, 1));
  PetscCall(FillOnHost(o->z, 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DestroyObjects(Objects *o)
{
  PetscFunctionBeginUser;
  PetscCall(VecScatterDestroy(&o->scatter));
  PetscCall(MatDestroy(&o->other));
  PetscCall(MatDestroy(&o->A));
  PetscCall(VecDestroy(&o->x));
  PetscCall(VecDestroy(&o->y));
  PetscCall(VecDestroy(&o->z));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WAXPY(Objects *o) { return VecWAXPY(o->y, 2, o->x, o->z); }
static PetscErrorCode Dot(Objects *o) { return VecDot(o->y, o->x, &o->number); }
static PetscErrorCode Multiply(Objects *o) { return MatMult(o->A, o->x, o->y); }
static PetscErrorCode MultiplyAdd(Objects *o) { return MatMultAdd(o->A, o->x, o->z, o->y); }
static PetscErrorCode MultiplyTransposed(Objects *o) { return MatMultTranspose(o->A, o->x, o->y); }

static PetscErrorCode Norm(Objects *o)
{
  PetscReal norm;
  PetscFunctionBeginUser;
  PetscCall(VecNorm(o->x, NORM_2, &norm));
  o->number = norm;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadOnHost(Objects *o)
{
  const PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(VecGetArrayRead(o->y, &array));
  PetscCall(VecRestoreArrayRead(o->y, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareScatter(Objects *o)
{
  PetscInt first, size;
  IS is;
  PetscFunctionBeginUser;
  PetscCall(VecGetSize(o->x, &size));
  PetscCall(VecGetOwnershipRange(o->x, &first, NULL));
  PetscCall(ISCreateStride(PetscObjectComm((PetscObject)o->x), ROWS, first / ROWS, size / ROWS, &is));
  PetscCall(VecScatterCreate(o->x, is, o->y, NULL, &o->scatter));
  PetscCall(ISDestroy(&is));
  PetscCall(VecScale(o->x, 2)); /* which leaves it on the device */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Scatter(Objects *o)
{
  PetscFunctionBeginUser;
  PetscCall(VecScatterBegin(o->scatter, o->x, o->y, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterEnd(o->scatter, o->x, o->y, INSERT_VALUES, SCATTER_FORWARD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OverwriteSource(Objects *o) { return VecSet(o->x, 1); } /* refused if it is still locked */

static PetscErrorCode PrepareHostVectors(Objects *o)
{
  PetscFunctionBeginUser;
  PetscCall(VecDestroy(&o->x));
  PetscCall(VecDestroy(&o->y));
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, ROWS, PETSC_DECIDE, &o->x));
  PetscCall(VecDuplicate(o->x, &o->y));
  PetscCall(FillOnHost(o->x, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The rows are shifted, so that some belong to the next rank. */
static PetscErrorCode PrepareCOO(Objects *o)
{
  PetscInt rows[ROWS * PER_ROW], columns[ROWS * PER_ROW], first, size;
  PetscScalar unused;
  PetscFunctionBeginUser;
  PetscCall(MatGetSize(o->A, &size, NULL));
  PetscCall(MatGetOwnershipRange(o->A, &first, NULL));
  for (int e = 0; e < ROWS * PER_ROW; e++) {
    rows[e] = (first + 2 + e / PER_ROW) % size;
    Entry(size, rows[e], e % PER_ROW, columns + e, &unused);
  }
  PetscCall(MatSetPreallocationCOO(o->A, ROWS * PER_ROW, rows, columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The device assembles the values that are on the device. */
static PetscErrorCode SetValuesCOO(Objects *o)
{
  const PetscScalar *values;
  PetscErrorCode error;
  Vec v;
  PetscFunctionBeginUser;
  PetscCall(PetscObjectQuery((PetscObject)o->A, "values", (PetscObject *)&v));
  PetscCall(o->ours ? VecHIPGetArrayRead(v, &values) : VecGetArrayRead(v, &values));
  error = MatSetValuesCOO(o->A, values, INSERT_VALUES);
  PetscCall(o->ours ? VecHIPRestoreArrayRead(v, &values) : VecRestoreArrayRead(v, &values));
  PetscFunctionReturn(error);
}

static PetscErrorCode PrepareCOOValues(Objects *o)
{
  Vec v;
  PetscFunctionBeginUser;
  PetscCall(PrepareCOO(o));
  PetscCall((o->ours ? VecCreateSeqHIP : VecCreateSeq)(PETSC_COMM_SELF, ROWS * PER_ROW, &v));
  PetscCall(FillOnHost(v, 3));
  PetscCall(VecScale(v, 2));
  PetscCall(PetscObjectCompose((PetscObject)o->A, "values", (PetscObject)v));
  PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareProduct(Objects *o, MatProductType type)
{
  PetscFunctionBeginUser;
  PetscCall(MatProductCreate(o->A, o->A, NULL, &o->other));
  PetscCall(MatProductSetType(o->other, type));
  PetscCall(MatProductSetFromOptions(o->other));
  PetscFunctionReturn(PETSC_SUCCESS);
}
static PetscErrorCode PrepareAB(Objects *o) { return PrepareProduct(o, MATPRODUCT_AB); }
static PetscErrorCode PreparePtAP(Objects *o) { return PrepareProduct(o, MATPRODUCT_PtAP); }
static PetscErrorCode Symbolic(Objects *o) { return MatProductSymbolic(o->other); }
static PetscErrorCode Numeric(Objects *o) { return MatProductNumeric(o->other); }
static PetscErrorCode MultiplyProduct(Objects *o) { return MatMult(o->other, o->x, o->y); }

static PetscErrorCode PrepareFactor(Objects *o, MatFactorType type)
{
  return MatGetFactor(o->A, o->ours ? "hipsparse" : MATSOLVERPETSC, type, &o->other);
}
static PetscErrorCode PrepareILU(Objects *o) { return PrepareFactor(o, MAT_FACTOR_ILU); }
static PetscErrorCode PrepareICC(Objects *o) { return PrepareFactor(o, MAT_FACTOR_ICC); }
static PetscErrorCode PrepareLU(Objects *o) { return PrepareFactor(o, MAT_FACTOR_LU); }

static PetscErrorCode Factor(Objects *o, PetscBool symbolic)
{
  MatFactorInfo info;
  MatFactorType type;
  IS rows, columns;
  PetscFunctionBeginUser;
  PetscCall(MatFactorInfoInitialize(&info));
  info.fill = 1;
  PetscCall(MatGetFactorType(o->other, &type));
  if (!symbolic)
    PetscFunctionReturn(
        (type == MAT_FACTOR_ICC ? MatCholeskyFactorNumeric : MatLUFactorNumeric)(o->other, o->A, &info));
  PetscCall(MatGetOrdering(o->A, type == MAT_FACTOR_LU ? MATORDERINGRCM : MATORDERINGNATURAL, &rows, &columns));
  const PetscErrorCode error = type == MAT_FACTOR_ICC   ? MatICCFactorSymbolic(o->other, o->A, rows, &info)
                               : type == MAT_FACTOR_ILU ? MatILUFactorSymbolic(o->other, o->A, rows, columns, &info)
                                                        : MatLUFactorSymbolic(o->other, o->A, rows, columns, &info);
  PetscCall(ISDestroy(&rows));
  PetscCall(ISDestroy(&columns));
  PetscFunctionReturn(error);
}
static PetscErrorCode Analyse(Objects *o) { return Factor(o, PETSC_TRUE); }
static PetscErrorCode Eliminate(Objects *o) { return Factor(o, PETSC_FALSE); }
static PetscErrorCode Solve(Objects *o) { return MatSolve(o->other, o->x, o->y); }
static PetscErrorCode SolveTransposed(Objects *o) { return MatSolveTranspose(o->other, o->x, o->y); }

static PetscErrorCode GetDiagonal(Objects *o) { return MatGetDiagonal(o->A, o->y); }

static PetscErrorCode Iterate(Objects *o, KSP ksp, Vec b, Vec x)
{
  PetscFunctionBeginUser;
  PetscCall(KSPSetOperators(ksp, o->A, o->A));
  PetscCall(KSPSetTolerances(ksp, 0, 0, PETSC_DEFAULT, 3));
  PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
  PetscCall(FillOnHost(b, 1));
  PetscCall(FillOnHost(x, 2));
  PetscCall(KSPSolve(ksp, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A failed KSPSolve() leaves its right side locked, so each attempt has its own objects. */
static PetscErrorCode SolveWith(Objects *o, KSPType method, PCType preconditioner, KSPNormType norm)
{
  KSP ksp;
  Vec b, x;
  PC pc;
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(o->A, &x, &b));
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)o->A), &ksp));
  PetscCall(KSPSetType(ksp, method));
  PetscCall(KSPSetNormType(ksp, norm));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, preconditioner));
  const PetscErrorCode error = Iterate(o, ksp, b, x);

  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&o->y));
  o->y = x;
  PetscFunctionReturn(error);
}
static PetscErrorCode SolveByCG(Objects *o)
{
  return SolveWith(o, o->ours ? KSPHIPCG : KSPCG, PCNONE, KSP_NORM_UNPRECONDITIONED);
}
static PetscErrorCode Smooth(Objects *o) { return SolveWith(o, KSPRICHARDSON, PCJACOBI, KSP_NORM_NONE); }

const Scenario Scenarios[] = {
    {"vector", "device Vec calls", .calls = {WAXPY, Dot, ReadOnHost}},
    {"norm", "device Vec calls", .calls = {Norm}},
    {"scatter", "device scatters", .prepare = PrepareScatter, .calls = {Scatter, OverwriteSource}},
    {"multiply", "device MatMult calls", .fails_together = PETSC_TRUE, .uses_matrix = PETSC_TRUE,
     .calls = {Multiply, MultiplyAdd, OverwriteSource}},
    {"staged", "device MatMult calls", .host_vectors = PETSC_TRUE, .uses_matrix = PETSC_TRUE,
     .prepare = PrepareHostVectors, .calls = {Multiply}},
    {"transpose", "device MatMultTranspose calls", .fails_together = PETSC_TRUE, .uses_matrix = PETSC_TRUE,
     .calls = {MultiplyTransposed, OverwriteSource}},
    {"diagonal", "bytes to device", .uses_matrix = PETSC_TRUE, .calls = {GetDiagonal}},
    {"coo", "device COO assemblies", .uses_matrix = PETSC_TRUE, .changes_matrix = PETSC_TRUE,
     .prepare = PrepareCOOValues, .calls = {SetValuesCOO, Multiply}},
    {"ab", "device products", .survives_full_device = PETSC_TRUE, .fails_together = PETSC_TRUE,
     .uses_matrix = PETSC_TRUE, .prepare = PrepareAB, .calls = {Symbolic, Numeric, MultiplyProduct}},
    {"ptap", "device products", .survives_full_device = PETSC_TRUE, .fails_together = PETSC_TRUE,
     .uses_matrix = PETSC_TRUE, .prepare = PreparePtAP, .calls = {Symbolic, Numeric, MultiplyProduct}},
    {"ilu", "device factorisations", .survives_full_device = PETSC_TRUE, .uses_matrix = PETSC_TRUE,
     .sequential = PETSC_TRUE, .prepare = PrepareILU, .calls = {Analyse, Eliminate, Solve, SolveTransposed}},
    {"icc", "device factorisations", .survives_full_device = PETSC_TRUE, .uses_matrix = PETSC_TRUE,
     .sequential = PETSC_TRUE, .prepare = PrepareICC, .calls = {Analyse, Eliminate, Solve}},
    {"lu", "device MatSolve calls", .survives_full_device = PETSC_TRUE, .uses_matrix = PETSC_TRUE,
     .sequential = PETSC_TRUE, .prepare = PrepareLU, .calls = {Analyse, Eliminate, Solve}},
    {"hipcg", "device MatMult calls", .fails_together = PETSC_TRUE, .uses_matrix = PETSC_TRUE, .prepare = Multiply,
     .calls = {SolveByCG}},
    {"smoother", "device MatMult calls", .uses_matrix = PETSC_TRUE, .sequential = PETSC_TRUE, .prepare = Multiply,
     .calls = {Smooth}},
    {0}};
