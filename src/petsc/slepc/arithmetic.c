#include "petsc/slepc/arithmetic.h"

#include "petsc/mat/dense/norms.h"
#include "petsc/mat/product_dense.h"
#include "petsc/slepc/projection.h"

#define HOST_OPS "HipmatHostOps"

static MPI_Comm CommOf(BV bv) { return PetscObjectComm((PetscObject)bv); }

/* A block of a small matrix, or of its conjugate transpose. */
typedef struct {
  Mat mat;
  PetscBool hermitian;
  PetscInt first_row, first_column;
} Block;

static PetscErrorCode UploadBlock(Block block, hm_panel to)
{
  const PetscScalar *array;
  PetscScalar *packed;
  PetscInt stride;
  PetscFunctionBegin;
  PetscCall(MatDenseGetLDA(block.mat, &stride));
  PetscCall(PetscMalloc1(to.rows * to.columns, &packed));
  PetscCall(MatDenseGetArrayRead(block.mat, &array));
  for (int64_t e = 0; e < to.rows * to.columns; e++) {
    const int64_t i = block.first_row + e % to.rows, j = block.first_column + e / to.rows;
    packed[e] = block.hermitian ? PetscConj(array[j + i * stride]) : array[i + j * stride];
  }
  PetscCall(MatDenseRestoreArrayRead(block.mat, &array));

  const hm_status status = hm_panel_upload(to, packed, to.rows);
  PetscCall(PetscFree(packed));
  PetscFunctionReturn(HmError(status));
}

/* Y = alpha X Q + beta Y. */
static PetscErrorCode Multiply(PetscScalar alpha, HmWindow x, Block q, PetscScalar beta, HmWindow y)
{
  hm_panel from, factors, to;
  HM_ARENA(arena);
  PetscFunctionBegin;
  if (y.count <= 0 || !y.rows) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmWindowAcquire(x, HM_READ, &from));
  HmCall(hm_panel_temporary(&arena, x.count, (int32_t)y.count, &factors));
  PetscCall(UploadBlock(q, factors));

  PetscCall(HmWindowAcquire(y, beta == (PetscScalar)0 ? HM_WRITE : HM_READ_WRITE, &to));
  PetscCall(HmWindowWritten(y, HmError(hm_panel_multiply(&alpha, from, factors, false, &beta, to))));
  PetscCall(HmOperationDone(2.0 * y.rows * x.count * y.count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The two bases of an operation, of which one may be a host basis, with their active columns. */
typedef struct {
  BV X, Y;
  hm_access y_access;
  HmWindow whole[2], x, y;
} Pair;

static PetscErrorCode GetPair(BV X, BV Y, hm_access y_access, Pair *pair)
{
  PetscFunctionBegin;
  *pair = (Pair){.X = X, .Y = Y, .y_access = y_access};
  PetscCall(HmBasisGetWindow(X, HM_READ, pair->whole));
  PetscCall(HmBasisGetWindow(Y, y_access, pair->whole + 1));
  pair->x = HmWindowColumns(pair->whole[0], X->nc + X->l, X->k - X->l);
  pair->y = HmWindowColumns(pair->whole[1], Y->nc + Y->l, Y->k - Y->l);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RestorePair(Pair *pair, PetscErrorCode error)
{
  PetscFunctionBegin;
  PetscCall(HmBasisRestoreWindow(pair->Y, pair->y_access, pair->whole + 1));
  PetscCall(HmBasisRestoreWindow(pair->X, HM_READ, pair->whole));
  PetscFunctionReturn(error);
}

/* NULL if either is ours. */
static PetscErrorCode GetHostOps(BV first, BV second, const struct _BVOps **ops)
{
  *ops = NULL;
  return HmBasisIsOurs(first) || HmBasisIsOurs(second) ? PETSC_SUCCESS : HmAttached((PetscObject)first, HOST_OPS, ops);
}

static PetscErrorCode Mult(BV Y, PetscScalar alpha, PetscScalar beta, BV X, Mat Q)
{
  const struct _BVOps *host;
  Pair pair;
  PetscFunctionBegin;
  PetscCall(GetHostOps(Y, X, &host));
  if (host) PetscFunctionReturn(host->mult(Y, alpha, beta, X, Q));
  PetscCheck(Q || Y->k - Y->l <= X->m - X->l, CommOf(Y), PETSC_ERR_ARG_SIZ, "X has fewer columns than are active in Y");

  PetscCall(GetPair(X, Y, HM_READ_WRITE, &pair));
  const PetscErrorCode error = Q ? Multiply(alpha, pair.x, (Block){Q, PETSC_FALSE, X->l, Y->l}, beta, pair.y)
                                 : HmWindowAdd(alpha, HmWindowColumns(pair.x, 0, pair.y.count), beta, pair.y);
  PetscFunctionReturn(RestorePair(&pair, error));
}

static PetscErrorCode MultInPlace(BV V, Mat Q, PetscInt first, PetscInt end)
{
  return Multiply(1, HmBasisActive(V), (Block){Q, PETSC_FALSE, V->l, first}, 0, HmBasisColumns(V, first, end));
}

static PetscErrorCode MultInPlaceHermitian(BV V, Mat Q, PetscInt first, PetscInt end)
{
  return Multiply(1, HmBasisActive(V), (Block){Q, PETSC_TRUE, V->l, first}, 0, HmBasisColumns(V, first, end));
}

/* Y^H X over all ranks, on the host without gaps. */
static PetscErrorCode InnerProducts(const Pair *pair, PetscScalar result[])
{
  hm_panel x, y, sums;
  HM_ARENA(arena);
  PetscFunctionBegin;
  PetscCall(HmWindowAcquire(pair->x, HM_READ, &x));
  PetscCall(HmWindowAcquire(pair->y, HM_READ, &y));
  HmCall(hm_panel_temporary(&arena, y.columns, x.columns, &sums));

  HmCall(hm_panel_inner(y, true, x, false, sums));
  HmCall(hm_panel_download(result, sums.rows, sums));
  PetscCall(HmOperationDone(2.0 * pair->x.rows * x.columns * y.columns));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, result, x.columns * y.columns, MPIU_SCALAR, MPIU_SUM, CommOf(pair->X)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StoreBlock(const PetscScalar packed[], PetscInt rows, PetscInt columns, Block to)
{
  PetscScalar *array;
  PetscInt stride;
  PetscFunctionBegin;
  PetscCall(MatDenseGetLDA(to.mat, &stride));
  PetscCall(MatDenseGetArray(to.mat, &array));
  for (int64_t j = 0; j < columns; j++)
    PetscCall(PetscArraycpy(array + to.first_row + (to.first_column + j) * stride, packed + j * rows, rows));
  PetscCall(MatDenseRestoreArray(to.mat, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Dot(BV X, BV Y, Mat M)
{
  const struct _BVOps *host;
  PetscScalar *result;
  Pair pair;
  PetscFunctionBegin;
  PetscCall(GetHostOps(X, Y, &host));
  if (host) PetscFunctionReturn(host->dot(X, Y, M));

  PetscCall(GetPair(X, Y, HM_READ, &pair));
  PetscCall(PetscMalloc1(pair.x.count * pair.y.count, &result));
  PetscErrorCode error = InnerProducts(&pair, result);
  if (!error) error = StoreBlock(result, pair.y.count, pair.x.count, (Block){M, PETSC_FALSE, Y->l, X->l});
  PetscCall(PetscFree(result));
  PetscFunctionReturn(RestorePair(&pair, error));
}

static PetscErrorCode Copy(BV X, BV Y)
{
  const struct _BVOps *host;
  Pair pair;
  PetscFunctionBegin;
  PetscCall(GetHostOps(X, Y, &host));
  if (host) PetscFunctionReturn(host->copy(X, Y));

  PetscCall(GetPair(X, Y, HM_READ_WRITE, &pair));
  PetscFunctionReturn(RestorePair(&pair, HmWindowAdd(1, pair.x, 0, HmWindowColumns(pair.y, 0, pair.x.count))));
}

static PetscErrorCode CopyColumn(BV V, PetscInt from, PetscInt to)
{
  PetscCheck(PetscMin(from, to) >= -V->nc && PetscMax(from, to) < V->m, CommOf(V), PETSC_ERR_ARG_OUTOFRANGE,
             "The basis has only %" PetscInt_FMT " columns", V->m);
  return HmWindowAdd(1, HmBasisColumns(V, from, from + 1), 0, HmBasisColumns(V, to, to + 1));
}

/* A negative number stands for the active ones. */
static HmWindow ColumnOrAll(BV V, PetscInt j) { return j < 0 ? HmBasisActive(V) : HmBasisColumns(V, j, j + 1); }

static PetscErrorCode Scale(BV V, PetscInt j, PetscScalar alpha)
{
  return HmWindowAdd(alpha, ColumnOrAll(V, j), 0, ColumnOrAll(V, j));
}

static PetscErrorCode NormOver(MPI_Comm comm, BV V, PetscInt j, NormType type, PetscReal *norm)
{
  return HmWindowNorm(comm, ColumnOrAll(V, j), type == NORM_2 ? NORM_FROBENIUS : type, norm);
}

static PetscErrorCode Norm(BV V, PetscInt j, NormType type, PetscReal *norm)
{
  return NormOver(CommOf(V), V, j, type, norm);
}

static PetscErrorCode LocalNorm(BV V, PetscInt j, NormType type, PetscReal *norm)
{
  return NormOver(PETSC_COMM_SELF, V, j, type, norm);
}

/* With real scalars, two columns make the vector of an eigenvalue that has an imaginary part. */
static PetscErrorCode Normalize(BV V, PetscScalar *imaginary)
{
  PetscReal norm;
  PetscFunctionBegin;
  for (PetscInt j = V->l; j < V->k;) {
    const bool paired = !PetscDefined(USE_COMPLEX) && imaginary && imaginary[j] != (PetscScalar)0 && j + 1 < V->m;
    const HmWindow vector = HmBasisColumns(V, j, j + 1 + paired);
    PetscCall(HmWindowNorm(CommOf(V), vector, NORM_FROBENIUS, &norm));
    PetscCheck(norm != 0, CommOf(V), PETSC_ERR_ARG_WRONG, "Column %" PetscInt_FMT " is zero and has no direction", j);
    PetscCall(HmWindowAdd(1 / norm, vector, 0, vector));
    j += vector.count;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyAtOnce(Mat A, Mat X, Mat Y)
{
  PetscFunctionBegin;
  PetscCall(MatProductCreateWithMat(A, X, NULL, Y));
  PetscCall(MatProductSetType(Y, MATPRODUCT_AB));
  PetscCall(MatProductSetFromOptions(Y));
  PetscCall(MatProductSymbolic(Y));
  PetscCall(MatProductNumeric(Y));
  PetscCall(MatProductClear(Y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMultBasis(BV V, Mat A, BV W)
{
  Mat X, Y;
  PetscFunctionBegin;
  if (V->k == V->l) PetscFunctionReturn(PETSC_SUCCESS);
  PetscUseTypeMethod(V, getmat, &X);
  PetscUseTypeMethod(W, getmat, &Y);

  const PetscErrorCode error =
      V->vmm == BV_MATMULT_VECS ? HmMultiplyEachColumn(PETSC_FALSE, A, X, Y) : MultiplyAtOnce(A, X, Y);

  PetscUseTypeMethod(W, restoremat, &Y);
  PetscUseTypeMethod(V, restoremat, &X);
  PetscFunctionReturn(error);
}

static void SetPairOps(BV bv)
{
  bv->ops->mult = Mult;
  bv->ops->dot = Dot;
  bv->ops->copy = Copy;
}

void HmBasisSetArithmeticOps(BV bv)
{
  SetPairOps(bv);
  HmBasisSetProjectionOps(bv);
  bv->ops->multinplace = MultInPlace;
  bv->ops->multinplacetrans = MultInPlaceHermitian;
  bv->ops->copycolumn = CopyColumn;
  bv->ops->scale = Scale;
  bv->ops->norm = Norm;
  bv->ops->norm_local = LocalNorm;
  bv->ops->normalize = Normalize;
  bv->ops->matmult = MatMultBasis;
}

PetscErrorCode HmBasisAcceptOurs(BV host)
{
  struct _BVOps *ops;
  PetscFunctionBegin;
  PetscCall(PetscNew(&ops));
  *ops = *host->ops;
  PetscCall(HmAttach((PetscObject)host, HOST_OPS, ops, NULL));
  SetPairOps(host);
  PetscFunctionReturn(PETSC_SUCCESS);
}
