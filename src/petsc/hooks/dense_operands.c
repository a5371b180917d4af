/* Replaces, for seqdense and seqaij, the methods that are given a dense matrix and go to its array without asking: the
   conversion or coloured compression of AIJ into an existing dense matrix, BAIJ or SBAIJ times dense, and dense times
   AIJ. Each then first brings a densehip operand to the host. It also gives all seqdense one copy op.

   None of them calls an op of the matrix concerned. Without this hook they would read old entries of a densehip
   matrix, or their result would be lost, and a copy between dense and densehip would go row by row. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/dense/arithmetic.h"
#include "petsc/mat/dense/state.h"

#define CONVERSION "MatConvert_seqaij_seqdense_C"
#define TIMES_AIJ "MatProductSetFromOptions_seqdense_seqaij_C"
#define BAIJ_TIMES "MatProductSetFromOptions_seqbaij_seqdense_C"
#define SBAIJ_TIMES "MatProductSetFromOptions_seqsbaij_seqdense_C"
/* The names under which a product's result keeps PETSc's own steps. */
#define SYMBOLIC "HipmatDenseSymbolic_C"
#define NUMERIC_AB "HipmatDenseNumericAB_C"
#define NUMERIC_ATB "HipmatDenseNumericAtB_C"

typedef PetscErrorCode (*Numeric)(Mat, Mat, Mat);

static HmMatMethod create_dense, create_aij, choose_times_aij, choose_baij_times, choose_sbaij_times;
static PetscErrorCode (*host_convert)(Mat, MatType, MatReuse, Mat *);
static PetscErrorCode (*host_compress)(MatTransposeColoring, Mat, Mat);

static PetscErrorCode Compress(MatTransposeColoring coloring, Mat sparse, Mat dense)
{
  PetscFunctionBegin;
  PetscCall(HmDenseUseOnHost(dense, HM_READ_WRITE));
  PetscCall(host_compress(coloring, sparse, dense));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Convert(Mat A, MatType type, MatReuse reuse, Mat *B)
{
  PetscFunctionBegin;
  if (reuse == MAT_REUSE_MATRIX) PetscCall(HmDenseUseOnHost(*B, HM_READ_WRITE));
  PetscCall(host_convert(A, type, reuse, B));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Multiply(const char name[], Mat A, Mat B, Mat C)
{
  Numeric numeric;
  PetscFunctionBegin;
  PetscCall(HmDenseUseOnHost(A, HM_READ));
  PetscCall(HmDenseUseOnHost(B, HM_READ));
  PetscCall(HmDenseUseOnHost(C, HM_READ_WRITE));

  PetscCall(PetscObjectQueryFunction((PetscObject)C, name, &numeric));
  PetscCall(numeric(A, B, C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyAB(Mat A, Mat B, Mat C) { return Multiply(NUMERIC_AB, A, B, C); }
static PetscErrorCode MultiplyAtB(Mat A, Mat B, Mat C) { return Multiply(NUMERIC_ATB, A, B, C); }

static PetscErrorCode WrapNumeric(Mat C, const char name[], Numeric wrapper, Numeric *op)
{
  PetscFunctionBegin;
  if (!*op || *op == wrapper) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscObjectComposeFunction((PetscObject)C, name, *op));
  *op = wrapper;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It is done for host operands too, since ours may take their place without a new symbolic phase. */
static PetscErrorCode Symbolic(Mat C)
{
  HmMatMethod symbolic;
  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction((PetscObject)C, SYMBOLIC, &symbolic));
  PetscCall(symbolic(C));

  /* For a symmetric A, the product AtB runs the op of AB. */
  PetscCall(WrapNumeric(C, NUMERIC_AB, MultiplyAB, &C->ops->matmultnumeric));
  PetscCall(WrapNumeric(C, NUMERIC_ATB, MultiplyAtB, &C->ops->transposematmultnumeric));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Choose(HmMatMethod choose, Mat C)
{
  PetscFunctionBegin;
  PetscCall(choose(C));
  if (!C->ops->productsymbolic || C->ops->productsymbolic == Symbolic) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscObjectComposeFunction((PetscObject)C, SYMBOLIC, C->ops->productsymbolic));
  C->ops->productsymbolic = Symbolic;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseTimesAIJ(Mat C) { return Choose(choose_times_aij, C); }
static PetscErrorCode ChooseBAIJTimes(Mat C) { return Choose(choose_baij_times, C); }
static PetscErrorCode ChooseSBAIJTimes(Mat C) { return Choose(choose_sbaij_times, C); }

static PetscErrorCode WrapChoice(Mat A, const char name[], HmMatMethod wrapper, HmMatMethod *original)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, name, original));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, name, wrapper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateDense(Mat A)
{
  PetscFunctionBegin;
  PetscCall(create_dense(A));
  HmDenseShareCopy(A);
  PetscCall(WrapChoice(A, BAIJ_TIMES, ChooseBAIJTimes, &choose_baij_times));
  PetscCall(WrapChoice(A, SBAIJ_TIMES, ChooseSBAIJTimes, &choose_sbaij_times));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateAIJ(Mat A)
{
  PetscFunctionBegin;
  PetscCall(create_aij(A));
  PetscCall(WrapChoice(A, TIMES_AIJ, ChooseTimesAIJ, &choose_times_aij));
  PetscCall(PetscObjectQueryFunction((PetscObject)A, CONVERSION, &host_convert));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, CONVERSION, Convert));
  host_compress = A->ops->transcoloringapplysptoden;
  A->ops->transcoloringapplysptoden = Compress;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseOperandsRegister(void)
{
  PetscFunctionBegin;
  if (HM_NATIVE) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmWrapMat(MATSEQDENSE, CreateDense, &create_dense));
  PetscCall(HmWrapMat(MATSEQAIJ, CreateAIJ, &create_aij));
  PetscFunctionReturn(PETSC_SUCCESS);
}
