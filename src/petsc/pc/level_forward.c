#include "petsc/pc/level_forward.h"

#include "petsc/pc/level_host.h"

#define ANY_PRODUCT "MatProductSetFromOptions_anytype_C"

// clang-format off
#define FORWARDED_OPS(X) \
  X(transpose, (Mat A, MatReuse r, Mat *B), (A, r, B)) \
  X(duplicate, (Mat A, MatDuplicateOption o, Mat *B), (A, o, B)) \
  X(permute, (Mat A, IS r, IS c, Mat *B), (A, r, c, B)) \
  X(createsubmatrix, (Mat A, IS r, IS c, MatReuse u, Mat *B), (A, r, c, u, B)) \
  X(createsubmatrices, (Mat A, PetscInt n, const IS r[], const IS c[], MatReuse u, Mat **B), (A, n, r, c, u, B)) \
  X(createsubmatricesmpi, (Mat A, PetscInt n, const IS r[], const IS c[], MatReuse u, Mat **B), (A, n, r, c, u, B)) \
  X(increaseoverlap, (Mat A, PetscInt n, IS s[], PetscInt o), (A, n, s, o)) \
  X(getmultiprocblock, (Mat A, MPI_Comm c, MatReuse u, Mat *B), (A, c, u, B)) \
  X(getseqnonzerostructure, (Mat A, Mat *B), (A, B)) \
  X(getrowij, (Mat A, PetscInt o, PetscBool s, PetscBool c, PetscInt *n, const PetscInt **i, const PetscInt **j, \
               PetscBool *d), (A, o, s, c, n, i, j, d)) \
  X(getcolumnij, (Mat A, PetscInt o, PetscBool s, PetscBool c, PetscInt *n, const PetscInt **i, const PetscInt **j, \
                  PetscBool *d), (A, o, s, c, n, i, j, d)) \
  X(norm, (Mat A, NormType t, PetscReal *n), (A, t, n)) \
  X(getrowmax, (Mat A, Vec v, PetscInt i[]), (A, v, i)) \
  X(getrowmin, (Mat A, Vec v, PetscInt i[]), (A, v, i)) \
  X(getrowmaxabs, (Mat A, Vec v, PetscInt i[]), (A, v, i)) \
  X(getrowminabs, (Mat A, Vec v, PetscInt i[]), (A, v, i)) \
  HM_IF_ROW_SUM_ABS(X(getrowsumabs, (Mat A, Vec v), (A, v))) \
  X(getcolumnreductions, (Mat A, PetscInt t, PetscReal *r), (A, t, r)) \
  X(findnonzerorows, (Mat A, IS *s), (A, s)) \
  X(findzerodiagonals, (Mat A, IS *s), (A, s)) \
  X(invertblockdiagonal, (Mat A, const PetscScalar **v), (A, v)) \
  X(invertvariableblockdiagonal, (Mat A, PetscInt n, const PetscInt *s, PetscScalar *v), (A, n, s, v)) \
  X(findoffblockdiagonalentries, (Mat A, IS *s), (A, s)) \
  X(scale, (Mat A, PetscScalar s), (A, s)) \
  X(shift, (Mat A, PetscScalar s), (A, s)) \
  X(diagonalscale, (Mat A, Vec l, Vec r), (A, l, r)) \
  X(diagonalset, (Mat A, Vec d, InsertMode m), (A, d, m)) \
  X(zeroentries, (Mat A), (A)) \
  X(conjugate, (Mat A), (A)) \
  X(zerorows, (Mat A, PetscInt n, const PetscInt r[], PetscScalar d, Vec x, Vec b), (A, n, r, d, x, b)) \
  X(zerorowscolumns, (Mat A, PetscInt n, const PetscInt r[], PetscScalar d, Vec x, Vec b), (A, n, r, d, x, b))

#define DEFINE_OP(op, parameters, arguments) \
  static PetscErrorCode Forward_##op parameters \
  { \
    PetscFunctionBegin; \
    PetscCall(HmLevelBecomeAIJ(A)); \
    PetscCall(A->ops->op arguments); \
    PetscFunctionReturn(PETSC_SUCCESS); \
  }
FORWARDED_OPS(DEFINE_OP)
// clang-format on

static PetscErrorCode BothBecomeAIJ(Mat A, Mat B)
{
  const PetscErrorCode error = HmLevelBecomeAIJ(A);
  return error ? error : HmLevelBecomeAIJ(B);
}

static PetscErrorCode AXPY(Mat Y, PetscScalar factor, Mat X, MatStructure structure)
{
  const PetscErrorCode error = BothBecomeAIJ(Y, X);
  return error ? error : MatAXPY(Y, factor, X, structure);
}

static PetscErrorCode Copy(Mat A, Mat B, MatStructure structure)
{
  const PetscErrorCode error = BothBecomeAIJ(A, B);
  return error ? error : MatCopy(A, B, structure);
}

static PetscErrorCode Equal(Mat A, Mat B, PetscBool *equal)
{
  const PetscErrorCode error = BothBecomeAIJ(A, B);
  return error ? error : MatEqual(A, B, equal);
}

static PetscErrorCode IsTranspose(Mat A, Mat B, PetscReal tolerance, PetscBool *is)
{
  const PetscErrorCode error = BothBecomeAIJ(A, B);
  return error ? error : MatIsTranspose(A, B, tolerance, is);
}

static PetscErrorCode IsSymmetric(Mat A, PetscReal tolerance, PetscBool *is)
{
  const PetscErrorCode error = HmLevelBecomeAIJ(A);
  return error ? error : MatIsSymmetric(A, tolerance, is);
}

static PetscErrorCode IsHermitian(Mat A, PetscReal tolerance, PetscBool *is)
{
  const PetscErrorCode error = HmLevelBecomeAIJ(A);
  return error ? error : MatIsHermitian(A, tolerance, is);
}

static PetscErrorCode Convert(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  const PetscErrorCode error = HmLevelBecomeAIJ(A);
  return error ? error : MatConvert(A, type, reuse, B);
}

static PetscErrorCode SetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n, const PetscInt columns[],
                                const PetscScalar values[], InsertMode mode)
{
  PetscFunctionBegin;
  PetscCheck(A->rmap->size == 1, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "This matrix of GAMG's hierarchy is on the device alone. Call MatAssemblyBegin() and MatAssemblyEnd() on "
             "all ranks to give it a host copy, or use -hipmat_gamg_setup host");
  PetscCall(HmLevelBecomeAIJ(A));
  PetscCall(MatSetValues(A, m, rows, n, columns, values, mode));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AssemblyBegin(Mat A, MatAssemblyType type)
{
  const PetscErrorCode error = HmLevelBecomeAIJ(A);
  return error ? error : MatAssemblyBegin(A, type);
}

/* PETSc itself keeps the options that say what a matrix is like. The others concern its storage. */
static PetscErrorCode SetOption(Mat A, MatOption option, PetscBool value)
{
  static const MatOption described[] = {MAT_SYMMETRIC,   MAT_STRUCTURALLY_SYMMETRIC,  MAT_HERMITIAN,
                                        MAT_SPD,         MAT_SYMMETRY_ETERNAL,        MAT_STRUCTURAL_SYMMETRY_ETERNAL,
                                        MAT_SPD_ETERNAL, MAT_FORM_EXPLICIT_TRANSPOSE, MAT_SUBMAT_SINGLEIS};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(described); i++)
    if (option == described[i]) return PETSC_SUCCESS;

  const PetscErrorCode error = HmLevelBecomeAIJ(A);
  return error ? error : MatSetOption(A, option, value);
}

static PetscErrorCode ChooseProduct(Mat C)
{
  PetscFunctionBegin;
  PetscCall(BothBecomeAIJ(C->product->A, C->product->B));
  if (C->product->C) PetscCall(HmLevelBecomeAIJ(C->product->C));
  PetscCall(MatProductSetFromOptions(C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmLevelSetForwardingOps(Mat A, const struct _MatOps *aij)
{
#define SET_OP(op, parameters, arguments) A->ops->op = aij->op ? Forward_##op : NULL;
  FORWARDED_OPS(SET_OP)
  A->ops->axpy = AXPY;
  A->ops->copy = Copy;
  A->ops->equal = Equal;
  A->ops->issymmetric = IsSymmetric;
  A->ops->ishermitian = IsHermitian;
  A->ops->convert = Convert;
  A->ops->setvalues = SetValues;
  A->ops->assemblybegin = AssemblyBegin;
  A->ops->setoption = SetOption;
  A->ops->productsetfromoptions = ChooseProduct;
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatIsTranspose_C", IsTranspose));
  return PetscObjectComposeFunction((PetscObject)A, ANY_PRODUCT, ChooseProduct);
}

PetscErrorCode HmLevelRemoveForwarding(Mat A)
{
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "MatIsTranspose_C", NULL));
  return PetscObjectComposeFunction((PetscObject)A, ANY_PRODUCT, NULL);
}

static PetscErrorCode GetFactor(Mat A, MatSolverType solver, MatFactorType type, Mat *factor)
{
  const PetscErrorCode error = HmLevelBecomeAIJ(A);
  return error ? error : MatGetFactor(A, solver, type, factor);
}

/* PETSc does not tell the function which solver it was registered for. */
// clang-format off
#define SOLVERS(X) \
  X(petsc) X(mumps) X(superlu) X(superlu_dist) X(umfpack) X(klu) X(cholmod) X(spqr) X(strumpack) X(pastix) \
  X(mkl_pardiso) X(mkl_cpardiso)
#define DEFINE_SOLVER(name) \
  static PetscErrorCode GetFactor_##name(Mat A, MatFactorType type, Mat *F) { return GetFactor(A, #name, type, F); }
SOLVERS(DEFINE_SOLVER)
// clang-format on

static PetscErrorCode GetDefaultFactor(Mat A, MatFactorType type, Mat *factor)
{
  return GetFactor(A, NULL, type, factor);
}

static PetscErrorCode RegisterSolver(MatSolverType solver, MatType type,
                                     PetscErrorCode (*get)(Mat, MatFactorType, Mat *))
{
  PetscBool exists;
  PetscFunctionBegin;
  PetscCall(MatSolverTypeGet(solver, MATSEQAIJ, MAT_FACTOR_LU, &exists, NULL, NULL));
  for (int kind = MAT_FACTOR_LU; exists && kind < MAT_FACTOR_NUM_TYPES; kind++)
    PetscCall(MatSolverTypeRegister(solver, type, (MatFactorType)kind, get));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program that gives a new matrix the type of a level wants one that it can assemble. */
static PetscErrorCode CreateLikeLevel(Mat A) { return MatSetType(A, MATSELLHIP); }

/* With no solver named, PETSc prefers the one registered under the type's whole name. */
PetscErrorCode HmLevelRegister(void)
{
  PetscFunctionBegin;
  PetscCall(MatRegister(HM_LEVEL, CreateLikeLevel));
#define REGISTER_SOLVER(name) PetscCall(RegisterSolver(#name, HM_LEVEL_PREFIX, GetFactor_##name));
  SOLVERS(REGISTER_SOLVER)
  PetscCall(RegisterSolver(MATSOLVERHIPSPARSE, HM_LEVEL, GetDefaultFactor));
  PetscFunctionReturn(PETSC_SUCCESS);
}
