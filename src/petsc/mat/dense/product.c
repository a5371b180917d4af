/* In parallel the small matrix goes through the host, where every rank has all of it. */
#include "petsc/mat/dense/product.h"

#include "petsc/mat/dense/operand.h"
#include "petsc/mat/dense/state.h"
#include "petsc/runtime/counters.h"

static PetscErrorCode MultiplyOnHost(MatProductType type, Mat A, Mat B, Mat C)
{
  const struct _MatOps *parent = HmDenseParentOps(A);
  /* Older versions leave an empty sum as it was. */
  if (!A->rmap->n || !A->cmap->n) return MatZeroEntries(C);
  if (type == MATPRODUCT_AB) return parent->matmultnumeric(A, B, C);
  return (type == MATPRODUCT_AtB ? parent->transposematmultnumeric : parent->mattransposemultnumeric)(A, B, C);
}

static hm_status Multiply(MatProductType type, hm_panel a, hm_panel b, hm_panel c)
{
  const PetscScalar zero = 0, one = 1;
  if (type == MATPRODUCT_AtB) return hm_panel_inner(a, false, b, false, c);
  return hm_panel_multiply(&one, a, b, type == MATPRODUCT_ABt, &zero, c);
}

/* A matrix of ours that does not fit would not fit as a temporary either. */
static PetscErrorCode AllFit(const Mat operands[3], PetscBool *fit)
{
  HmWindow window;
  PetscFunctionBegin;
  PetscCall(HmDenseChooseDevice(operands[0], fit, &window));
  for (int i = 1; i < 3 && *fit; i++) {
    if (!HmDenseIsOurs(operands[i])) continue;
    PetscCall(HmDenseGetWindow(operands[i], &window));
    PetscCall(HmWindowReserve(window, fit));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyLocal(MatProductType type, Mat A, Mat B, Mat C)
{
  const PetscInt terms = type == MATPRODUCT_AtB ? A->rmap->n : A->cmap->n;
  HmDenseOperand a, b, c;
  PetscBool fit;
  HM_ARENA(arena);
  PetscFunctionBegin;
  PetscCall(AllFit((const Mat[]){A, B, C}, &fit));
  if (!fit) PetscFunctionReturn(MultiplyOnHost(type, A, B, C));

  PetscCall(HmDenseAcquire(A, 0, A->cmap->n, HM_READ, &arena, &a));
  PetscCall(HmDenseAcquire(B, 0, B->cmap->n, HM_READ, &arena, &b));
  PetscCall(HmDenseAcquire(C, 0, C->cmap->n, HM_WRITE, &arena, &c));
  PetscCall(HmDenseWritten(&c, HmError(Multiply(type, a.panel, b.panel, c.panel))));

  HmCount(HM_COUNT_PRODUCT);
  PetscCall(HmOperationDone(2.0 * C->rmap->n * C->cmap->n * terms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Copies between a parallel matrix's own rows and their place in the array of a sequential one that has all rows. */
static PetscErrorCode CopyOwnRows(Mat parallel, hm_access access, PetscScalar whole[])
{
  const PetscLayout rows = parallel->rmap;
  PetscScalar *own;
  PetscInt stride;
  PetscFunctionBegin;
  PetscCall(MatDenseGetLDA(parallel, &stride));
  if (access == HM_READ) PetscCall(MatDenseGetArrayRead(parallel, (const PetscScalar **)&own));
  else PetscCall(MatDenseGetArrayWrite(parallel, &own));

  for (size_t j = 0; j < (size_t)parallel->cmap->N && rows->n; j++) {
    PetscScalar *mine = own + j * (size_t)stride, *place = whole + rows->rstart + j * (size_t)rows->N;
    PetscCall(access == HM_READ ? PetscArraycpy(place, mine, rows->n) : PetscArraycpy(mine, place, rows->n));
  }

  if (access == HM_READ) PetscCall(MatDenseRestoreArrayRead(parallel, (const PetscScalar **)&own));
  else PetscCall(MatDenseRestoreArrayWrite(parallel, &own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Adds `whole` over the ranks. For HM_READ it first gets their rows of `parallel`; for HM_WRITE they get the sum. */
static PetscErrorCode SumOverRanks(Mat parallel, hm_access access, Mat whole)
{
  PetscScalar *array;
  PetscMPIInt entries;
  PetscInt count;
  PetscFunctionBegin;
  PetscCall(PetscIntMultError(whole->rmap->n, whole->cmap->n, &count));
  PetscCall(PetscMPIIntCast(count, &entries));
  PetscCall(MatDenseGetArray(whole, &array));

  if (access == HM_READ) PetscCall(CopyOwnRows(parallel, access, array));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, array, entries, MPIU_SCALAR, MPIU_SUM, parallel->rmap->comm));
  if (access == HM_WRITE) PetscCall(CopyOwnRows(parallel, access, array));

  PetscCall(MatDenseRestoreArray(whole, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyParallel(MatProductType type, Mat A, Mat B, Mat C, Mat whole)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)C);
  Mat a, b, c;
  PetscFunctionBegin;
  PetscCall(MatDenseGetLocalMatrix(A, &a));
  PetscCall(MatDenseGetLocalMatrix(B, &b));
  PetscCall(MatDenseGetLocalMatrix(C, &c));

  if (type == MATPRODUCT_AtB) {
    PetscCall(HmShareError(comm, MultiplyLocal(type, a, b, whole)));
    PetscCall(SumOverRanks(C, HM_WRITE, whole));
  } else {
    PetscCall(SumOverRanks(B, HM_READ, whole));
    PetscCall(HmShareError(comm, MultiplyLocal(type, a, whole, c)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmDenseMultiply(MatProductType type, Mat A, Mat B, Mat C)
{
  Mat small = type == MATPRODUCT_AtB ? C : B, whole;
  PetscFunctionBegin;
  if (!HmDenseIsParallel(A)) PetscFunctionReturn(MultiplyLocal(type, A, B, C));

  PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, small->rmap->N, small->cmap->N, NULL, &whole));
  const PetscErrorCode error = MultiplyParallel(type, A, B, C, whole);
  PetscCall(MatDestroy(&whole));
  PetscFunctionReturn(error);
}
