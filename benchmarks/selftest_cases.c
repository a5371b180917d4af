#include "selftest_cases.h"

#include <petscksp.h>

static PetscErrorCode Multiply(Mat A, Vec x, Vec y)
{
  PetscFunctionBeginUser;
  PetscCall(MatMult(A, x, y));
  PetscCall(MatMultAdd(A, x, y, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyAndDestroy(Mat *A, Vec x, Vec y)
{
  PetscFunctionBeginUser;
  PetscCall(MatMult(*A, x, y));
  PetscCall(MatDestroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Update(Mat A, Vec x, Vec y)
{
  Mat B;
  PetscFunctionBeginUser;
  PetscCall(MatMult(A, x, y));
  PetscCall(MatDuplicate(A, MAT_COPY_VALUES, &B));
  PetscCall(MatScale(A, 0.5));
  PetscCall(MatShift(A, 2));
  PetscCall(MatDiagonalScale(A, x, y));
  PetscCall(MatAXPY(A, -3, B, SAME_NONZERO_PATTERN));
  PetscCall(MatDestroy(&B));

  PetscCall(MatGetDiagonal(A, y));
  PetscCall(MatMultAdd(A, x, y, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Scattered entries, each of them given several times. */
static PetscErrorCode Assemble(Mat A, Vec x, Vec y)
{
  const PetscScalar *values;
  PetscInt n, *rows, *columns;
  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(x, &n));
  PetscCall(PetscMalloc2(n, &rows, n, &columns));
  for (int64_t k = 0; k < n; k++) {
    rows[k] = (PetscInt)(k * 7919 % (n / 8 + 1));
    columns[k] = (PetscInt)((rows[k] + k % 3 * (n / 3)) % n);
  }
  PetscCall(MatSetPreallocationCOO(A, n, rows, columns));
  PetscCall(PetscFree2(rows, columns));

  PetscCall(VecGetArrayRead(x, &values));
  PetscCall(MatSetValuesCOO(A, values, INSERT_VALUES));
  PetscCall(MatSetValuesCOO(A, values, ADD_VALUES));
  PetscCall(VecRestoreArrayRead(x, &values));
  PetscCall(MatMult(A, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Square(Mat A, Vec x, Vec y)
{
  Mat C;
  PetscFunctionBeginUser;
  PetscCall(MatMatMult(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(MultiplyAndDestroy(&C, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Project(Mat A, Vec x, Vec y)
{
  Mat C;
  PetscFunctionBeginUser;
  PetscCall(MatPtAP(A, A, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(MatScale(A, 0.5));
  PetscCall(MatPtAP(A, A, MAT_REUSE_MATRIX, PETSC_DEFAULT, &C));
  PetscCall(MultiplyAndDestroy(&C, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The columns x, x + 1, x + 2 and so on, where A computes. */
static PetscErrorCode CreateColumns(Mat A, Vec x, Mat *X)
{
  enum { COLUMNS = 11 }; /* a whole group of the block multiply, and a part of one */
  PetscBool on_host;
  PetscInt n;
  PetscFunctionBeginUser;
  PetscCall(PetscObjectTypeCompare((PetscObject)A, MATSEQAIJ, &on_host));
  PetscCall(VecGetLocalSize(x, &n));
  PetscCall(MatCreate(PETSC_COMM_SELF, X));
  PetscCall(MatSetSizes(*X, n, COLUMNS, n, COLUMNS));
  PetscCall(MatSetType(*X, on_host ? MATDENSE : MATDENSEHIP));
  PetscCall(MatSetUp(*X));

  for (PetscInt j = 0; j < COLUMNS; j++) {
    Vec column;
    PetscCall(MatDenseGetColumnVecWrite(*X, j, &column));
    PetscCall(VecCopy(x, column));
    PetscCall(VecShift(column, (PetscReal)j / COLUMNS));
    PetscCall(MatDenseRestoreColumnVecWrite(*X, j, &column));
  }
  PetscCall(MatAssemblyBegin(*X, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*X, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* y = Y X^T x, to which every entry of Y contributes. It destroys both. */
static PetscErrorCode CombineColumns(Mat *X, Mat *Y, Vec x, Vec y)
{
  Vec weights;
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(*X, &weights, NULL));
  PetscCall(MatMultTranspose(*X, x, weights));
  PetscCall(MultiplyAndDestroy(Y, weights, y));
  PetscCall(VecDestroy(&weights));
  PetscCall(MatDestroy(X));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyBlock(Mat A, Vec x, Vec y)
{
  Mat X, Y;
  PetscFunctionBeginUser;
  PetscCall(CreateColumns(A, x, &X));
  PetscCall(MatMatMult(A, X, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &Y));
  PetscCall(CombineColumns(&X, &Y, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PETSC_UNUSED static PetscErrorCode MultiplyDense(Mat A, Vec x, Vec y)
{
  Mat X, gram, Y;
  PetscFunctionBeginUser;
  PetscCall(CreateColumns(A, x, &X));
  PetscCall(MatTransposeMatMult(X, X, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &gram));
  PetscCall(MatMatMult(X, gram, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &Y));
  PetscCall(MatAXPY(Y, 2, X, SAME_NONZERO_PATTERN));
  PetscCall(MatDestroy(&gram));
  PetscCall(CombineColumns(&X, &Y, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PETSC_UNUSED static PetscErrorCode Scatter(PETSC_UNUSED Mat A, Vec x, Vec y)
{
  VecScatter scatter;
  PetscInt n, *places;
  IS from;
  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(x, &n));
  PetscCall(PetscMalloc1(n, &places));
  for (int64_t k = 0; k < n; k++) places[k] = (PetscInt)(k * k % n);
  PetscCall(ISCreateGeneral(PETSC_COMM_SELF, n, places, PETSC_OWN_POINTER, &from));
  PetscCall(VecScatterCreate(x, from, y, NULL, &scatter));
  PetscCall(ISDestroy(&from));

  PetscCall(VecScatterBegin(scatter, x, y, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterEnd(scatter, x, y, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecScatterBegin(scatter, x, y, ADD_VALUES, SCATTER_REVERSE));
  PetscCall(VecScatterEnd(scatter, x, y, ADD_VALUES, SCATTER_REVERSE));
  PetscCall(VecScatterDestroy(&scatter));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With `preonly` this is one application of the preconditioner. Otherwise both sides solve far more exactly than they
   are compared, so their iterations need not be the same. */
static PetscErrorCode Solve(Mat A, Vec x, Vec y)
{
  KSP ksp;
  PetscFunctionBeginUser;
  PetscCall(KSPCreate(PETSC_COMM_SELF, &ksp));
  PetscCall(KSPSetOperators(ksp, A, A));
  PetscCall(KSPSetType(ksp, KSPPREONLY));
  PetscCall(KSPSetTolerances(ksp, PETSC_SQRT_MACHINE_EPSILON / 1000, 0, PETSC_DEFAULT, 2000));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, x, y));
  PetscCall(KSPDestroy(&ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define MULTS "device MatMult calls"
#define KERNEL(number, name, family)                                                                                   \
  {                                                                                                                    \
    "MatMult, " name, Multiply, MULTS, family, .device_options = "-mat_sell_spmv_hip_kernel " #number, .layout = name  \
  }
/* These levels are small, and would otherwise be left to PETSc. */
#define GAMG "-ksp_type cg -pc_type gamg -mg_levels_pc_type jacobi -hipmat_gamg_host_limit 0"
/* A poor preconditioner still gives the right solution in the end, but not in this many iterations. */
#define FEW_ITERATIONS "-ksp_max_it 60"

const Case self_test_cases[] = {
    {"MatMult, shared diagonals", Multiply, MULTS, .problem = STENCIL27},
    {"MatMult, shared patterns", Multiply, MULTS, .problem = BLOCK27},
    {"MatMult, sorted and long rows", Multiply, MULTS, POWER_LAW, .device_options = "-mat_sell_long_row 16"},
    {"MatMult, wide rows", Multiply, MULTS, .problem = WIDE},
    {"MatMult, column panels", Multiply, MULTS, CIRCUIT, .device_options = "-mat_sell_column_panels 3"},
    {"MatMult, symmetric", Multiply, MULTS, STENCIL27, SYMMETRIC_VALUES, .layout = "one triangle"},
    {"MatMult, symmetric blocks", Multiply, MULTS, BLOCK27, SYMMETRIC_VALUES, .layout = "one triangle"},
    {"MatMult, dictionary on a stencil", Multiply, MULTS, STENCIL7, FEW_VALUES, .layout = "as a stencil"},
    {"MatMult, dictionary", Multiply, MULTS, MESH, FEW_VALUES, .layout = "dictionary"},
    KERNEL(1, "thread per row", MESH),
    KERNEL(3, "4 threads per row", MESH),
    KERNEL(6, "32 threads per row", MESH),
    KERNEL(8, "equal chunks", POWER_LAW),
    KERNEL(9, "block per slice", MESH),
    {"MatMultTranspose", MatMultTranspose, "device MatMultTranspose calls", .problem = POWER_LAW},
    {"block multiply", MultiplyBlock, "device products", .problem = MESH},
    {"block multiply, symmetric", MultiplyBlock, "device products", STENCIL27, .values = SYMMETRIC_VALUES},
    {"scale, shift, sum, diagonal", Update, "device matrix updates", .problem = STENCIL27},
    {"COO assembly", Assemble, "device COO assemblies", .problem = STENCIL7},
    {"MatMatMult, uneven rows", Square, "device products", .problem = CIRCUIT},
    {"MatPtAP", Project, "device products", .problem = POISSON},
    {"ILU(0)", Solve, "device factorisations", POISSON, .options = "-pc_type ilu"},
    {"ILU(0), long rows", Solve, "device factorisations", ELASTICITY, .options = "-pc_type ilu"},
    {"ICC(0)", Solve, "device MatSolve calls", POISSON, .options = "-pc_type icc"},
    {"SOR", Solve, "device MatSOR calls", POISSON, .options = "-pc_type sor -pc_sor_omega 1.2 -pc_sor_its 2"},
    {"SOR by nodes", Solve, "device MatSOR calls", ELASTICITY, .options = "-pc_type sor"},
    {"point-block Jacobi", Solve, "kernel launches", ELASTICITY, .options = "-pc_type pbjacobi"},
    {"GMRES", Solve, MULTS, POISSON, .options = "-ksp_type gmres -pc_type ilu"},
    {"GAMG", Solve, "device AMG levels", POISSON, .options = GAMG, .device_options = FEW_ITERATIONS},
    {"GAMG, elasticity", Solve, "device AMG levels", ELASTICITY, .options = GAMG, .device_options = FEW_ITERATIONS},
    {"GAMG in single precision", Solve, "device AMG levels", ELASTICITY, .options = GAMG,
     .device_options = "-hipmat_gamg_precision single " FEW_ITERATIONS},
    {"hipcg, Jacobi", Solve, MULTS, POISSON, .options = "-ksp_type cg -pc_type jacobi",
     .device_options = "-ksp_type hipcg"},
    {"hipcg, GAMG", Solve, "device AMG levels", POISSON, .options = GAMG,
     .device_options = "-ksp_type hipcg " FEW_ITERATIONS},
    {"hipgather", Solve, MULTS, POISSON, .options = "-ksp_type cg -pc_type jacobi",
     .device_options = "-ksp_type hipgather -ksp_hipgather_type cg"},
/* A PETSc with a GPU has its own kernels for these. */
#if !defined(PETSC_HAVE_HIP) && !defined(PETSC_HAVE_CUDA)
    {"densehip", MultiplyDense, "device products", .problem = STENCIL7},
    {"VecScatter", Scatter, "device scatters", .problem = STENCIL7},
#endif
    {0},
};
