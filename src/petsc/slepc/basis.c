#include "petsc/slepc/basis.h"

#include "petsc/mat/dense/parts.h"
#include "petsc/vec/aliases.h"
#include "petsc/vec/state.h"

#if HM_SLEPC_HAS_STRIDE
#define StrideOf(bv) ((bv)->ld)
#define ChooseStride(bv) BV_SetDefaultLD(bv, (bv)->n)
#else
#define StrideOf(bv) ((bv)->n)
#define ChooseStride(bv) PETSC_SUCCESS
#endif

#if HM_SLEPC_HAS_TEMPLATE
#define LayoutOf(bv) ((bv)->t->map)
#define VecTypeOf(bv) (((PetscObject)(bv)->t)->type_name)
#else
#define LayoutOf(bv) ((bv)->map)
#define VecTypeOf(bv) ((bv)->vtype)
#endif

/* The values of `issplit`. The parent's `lsplit` says where the second part starts, with a minus sign for rows. */
enum { RIGHT_PART = 2, LOWER_PART = -2 };

static HmWindow Whole(BV bv)
{
  const HmBasis *basis = bv->data;
  if (basis->window.columns) return HmWindowColumns(basis->window, 0, bv->nc + bv->m);

  const PetscInt start = PetscAbs(bv->splitparent->lsplit);
  const HmWindow rows = HmWindowRows(Whole(bv->splitparent), bv->issplit == LOWER_PART ? start : 0, bv->n);
  return HmWindowColumns(rows, bv->issplit == RIGHT_PART ? start : 0, bv->nc + bv->m);
}

HmWindow HmBasisColumns(BV bv, PetscInt first, PetscInt end)
{
  return HmWindowColumns(Whole(bv), bv->nc + first, end - first);
}

static PetscErrorCode GetColumn(BV bv, PetscInt j, PETSC_UNUSED Vec *v)
{
  const int slot = BVAvailableVec;
  PetscCheck(slot >= 0, PETSC_COMM_SELF, PETSC_ERR_ORDER, "Two columns are out: call BVRestoreColumn() first");
  return HmWindowAttachColumn(Whole(bv), bv->nc + j, bv->cv[slot]);
}

static PetscErrorCode RestoreColumn(BV bv, PetscInt j, PETSC_UNUSED Vec *v)
{
  return HmVecDetach(bv->cv[j != bv->ci[0]]);
}

static int *HoldsOf(BV bv, hm_access access)
{
  HmBasis *basis = bv->data;
  return access & HM_WRITE ? &basis->holds : &basis->read_holds;
}

static PetscErrorCode Get(BV bv, hm_access access, PetscScalar **array)
{
  PetscFunctionBegin;
  PetscCall(HmWindowHold(Whole(bv), access));
  ++*HoldsOf(bv, access);
  *array = HmWindowHostAddress(Whole(bv));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Restore(BV bv, hm_access access)
{
  if (!*HoldsOf(bv, access)) return PETSC_SUCCESS;

  --*HoldsOf(bv, access);
  HmWindowEndHold(Whole(bv), access);
  return HmWindowUseOnHost(Whole(bv), access);
}

static PetscErrorCode GetArray(BV bv, PetscScalar **array) { return Get(bv, HM_READ_WRITE, array); }
static PetscErrorCode GetArrayRead(BV bv, const PetscScalar **array) { return Get(bv, HM_READ, (PetscScalar **)array); }
static PetscErrorCode RestoreArray(BV bv, PETSC_UNUSED PetscScalar **array) { return Restore(bv, HM_READ_WRITE); }
static PetscErrorCode RestoreArrayRead(BV bv, PETSC_UNUSED const PetscScalar **array) { return Restore(bv, HM_READ); }

static PetscErrorCode CreateMat(BV bv, HmWindow window, Mat *A)
{
  return HmDenseCreateOnWindow(PetscObjectComm((PetscObject)bv), bv->N, window, A);
}

static PetscErrorCode GetMat(BV bv, Mat *A)
{
  PetscFunctionBegin;
  PetscCheck(!bv->Aget, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE, "Call BVRestoreMat() before another BVGetMat()");
  PetscCall(CreateMat(bv, HmBasisActive(bv), &bv->Aget));
  *A = bv->Aget;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RestoreMat(BV bv, Mat *A)
{
  PetscFunctionBegin;
  PetscCall(HmDenseDestroyOnWindow(&bv->Aget));
  PetscCall(PetscObjectStateIncrease((PetscObject)bv));
  *A = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A file of the type svec holds one long vector. */
static PetscErrorCode WriteAsVector(BV bv, PetscViewer viewer)
{
  const PetscScalar *array;
  const char *name;
  Vec all;
  PetscFunctionBegin;
  PetscUseTypeMethod(bv, getarrayread, &array);
  PetscCall(VecCreateMPIWithArray(PetscObjectComm((PetscObject)bv), 1, StrideOf(bv) * (bv->nc + bv->m), PETSC_DECIDE,
                                  array, &all));
  PetscCall(PetscObjectGetName((PetscObject)bv, &name));
  PetscCall(PetscObjectSetName((PetscObject)all, name));
  PetscCall(VecView(all, viewer));
  PetscCall(VecDestroy(&all));
  PetscUseTypeMethod(bv, restorearrayread, &array);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode View(BV bv, PetscViewer viewer)
{
  const char *name;
  PetscBool summary, ascii;
  Mat A;
  PetscFunctionBegin;
  PetscCall(HmViewerWantsSummary(viewer, &summary));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (summary) PetscFunctionReturn(PetscViewerASCIIPrintf(viewer, "  columns on the device (hipmat)\n"));
  if (!ascii && !strcmp(((PetscObject)bv)->type_name, BVSVEC)) PetscFunctionReturn(WriteAsVector(bv, viewer));

  PetscCall(CreateMat(bv, HmBasisActive(bv), &A));
  PetscCall(PetscObjectGetName((PetscObject)bv, &name));
  PetscCall(PetscObjectSetName((PetscObject)A, name));
  PetscCall(MatView(A, viewer));
  PetscCall(HmDenseDestroyOnWindow(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Free(HmBasis *basis)
{
  PetscFunctionBegin;
  PetscCall(HmWindowDestroy(&basis->window));
  PetscCall(PetscFree(basis->host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Resize(BV bv, PetscInt columns, PetscBool copy)
{
  const PetscInt kept = PetscMin(columns, bv->m);
  HmBasis resized = {NULL}, *basis = bv->data;
  PetscErrorCode error = PETSC_SUCCESS;
  PetscFunctionBegin;
  PetscCall(HmWindowAllocate(bv->n, columns, StrideOf(bv), &resized.host, &resized.window));
  if (copy) error = HmWindowAdd(1, HmWindowColumns(Whole(bv), 0, kept), 0, HmWindowColumns(resized.window, 0, kept));

  PetscCall(Free(error ? &resized : basis));
  if (!error) *basis = resized;
  PetscFunctionReturn(error);
}

static PetscErrorCode Destroy(BV bv)
{
  PetscFunctionBegin;
  for (int slot = 0; slot < 2; slot++) PetscCall(VecDestroy(bv->cv + slot));
  PetscCall(Free(bv->data));
  PetscCall(PetscFree(bv->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool HmBasisIsOurs(BV bv) { return bv->ops->destroy == Destroy ? PETSC_TRUE : PETSC_FALSE; }

static PetscErrorCode Allocate(BV bv, HmBasis *basis, PetscBool *fits)
{
  PetscFunctionBegin;
  PetscCall(HmWindowAllocate(bv->n, bv->m, StrideOf(bv), &basis->host, &basis->window));
  PetscCall(HmWindowReserve(basis->window, fits));

  int everywhere = *fits;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &everywhere, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)bv)));
  *fits = everywhere ? PETSC_TRUE : PETSC_FALSE;
  if (!*fits) PetscCall(Free(basis));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateVec(BV bv, Vec *v)
{
  PetscFunctionBegin;
  PetscCall(VecCreate(PetscObjectComm((PetscObject)bv), v));
  PetscCall(VecSetLayout(*v, LayoutOf(bv)));
  PetscCall(VecSetType(*v, strcmp(VecTypeOf(bv), VECSEQ) ? VECMPIHIP : VECSEQHIP));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* BVCreateVec() duplicates the template, which a solver gives as a host vector without an array. */
static PetscErrorCode ReplaceTemplate(PETSC_UNUSED BV bv)
{
  PetscFunctionBegin;
#if HM_SLEPC_HAS_TEMPLATE
  Vec ours;
  if (HmVecIsOurs(bv->t) || ((HmVecHeader *)bv->t->data)->array) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(CreateVec(bv, &ours));
  PetscCall(VecDestroy(&bv->t));
  bv->t = ours;
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For BVCreateFromMat(). */
static PetscErrorCode TakeFirstEntries(BV bv)
{
  Mat A;
  PetscFunctionBegin;
  PetscCall(CreateMat(bv, Whole(bv), &A));
  PetscCall(MatConvert(bv->Acreate, MATDENSE, MAT_REUSE_MATRIX, &A));
  PetscCall(HmDenseDestroyOnWindow(&A));
  PetscCall(MatDestroy(&bv->Acreate));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmBasisCreate(BV bv, PetscBool *created)
{
  HmBasis basis = {NULL};
  PetscFunctionBegin;
  *created = !strcmp(VecTypeOf(bv), VECSEQ) || !strcmp(VecTypeOf(bv), VECMPI) ? PETSC_TRUE : PETSC_FALSE;
  if (*created) PetscCall(ChooseStride(bv));
  if (*created && !bv->issplit) PetscCall(Allocate(bv, &basis, created));
  if (!*created) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscMalloc(sizeof basis, &bv->data));
  *(HmBasis *)bv->data = basis;
  bv->ops->destroy = Destroy;
  bv->ops->resize = Resize;
  bv->ops->view = View;
  bv->ops->getcolumn = GetColumn;
  bv->ops->restorecolumn = RestoreColumn;
  bv->ops->getarray = GetArray;
  bv->ops->restorearray = RestoreArray;
  bv->ops->getarrayread = GetArrayRead;
  bv->ops->restorearrayread = RestoreArrayRead;
  bv->ops->getmat = GetMat;
  bv->ops->restoremat = RestoreMat;

  for (int slot = 0; slot < 2; slot++) PetscCall(CreateVec(bv, bv->cv + slot));
  PetscCall(ReplaceTemplate(bv));
  if (bv->Acreate) PetscCall(TakeFirstEntries(bv));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmBasisGetWindow(BV bv, hm_access access, HmWindow *window)
{
  PetscScalar *array;
  PetscFunctionBegin;
  if (HmBasisIsOurs(bv)) {
    *window = HmWindowRetain(Whole(bv));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  if (access & HM_WRITE) PetscUseTypeMethod(bv, getarray, &array);
  else PetscUseTypeMethod(bv, getarrayread, (const PetscScalar **)&array);
  PetscCall(HmWindowCreate(bv->n, bv->nc + bv->m, StrideOf(bv), array, PETSC_TRUE, window));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmBasisRestoreWindow(BV bv, hm_access access, HmWindow *window)
{
  PetscScalar *array = HmWindowHostAddress(*window);
  PetscFunctionBegin;
  PetscCall(HmWindowDestroy(window));
  if (HmBasisIsOurs(bv)) PetscFunctionReturn(PETSC_SUCCESS);

  if (access & HM_WRITE) PetscTryTypeMethod(bv, restorearray, &array);
  else PetscTryTypeMethod(bv, restorearrayread, (const PetscScalar **)&array);
  PetscFunctionReturn(PETSC_SUCCESS);
}
