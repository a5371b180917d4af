/* VecScatter on the device, which ASM, fieldsplit and DMGlobalToLocal() rest on.

   VecScatterBegin() asks both vectors for their arrays and hands those to its PetscSF; a device pointer would crash
   it, and a host pointer costs the whole vector. But it has the vectors write the pointers into the PetscSF itself,
   so the address tells them who is asking. They answer a scatter with a placeholder, and the PetscSF, whose ops are
   wrapped here, finds the vectors behind it. Any other caller gets the host array. */
#include "petsc/comm/halo.h"
#include "petsc/runtime/address_map.h"
#include "petsc/vec/vec_impl.h"

#include <petsc/private/sfimpl.h>

typedef struct {
  HmHalo *exchange;
  Vec from, to; /* of the scatter under way; NULL for a vector that is not ours */
  HmMove move;
  PetscBool own_exchange, within_one_array; /* the second, as in a ghost update */
  PetscBool shared_target, holds_target;    /* other vectors stand for the target's array too, and may be in use */
  PetscInt block;
  PetscErrorCode error;
} Scatter;

static PetscHmAddressMap scatters;
static PetscErrorCode (*create_parent)(PetscSF);
static struct _PetscSFOps parent;
static PetscScalar placeholder;
static Vec claimed_from, claimed_to;
static PetscSF claimant; /* a SCATTER_LOCAL runs on another PetscSF, which knows no lengths */

static PetscBool IsScatterField(const void *field, size_t offset)
{
  return HmFind(scatters, (uintptr_t)field - offset) ? PETSC_TRUE : PETSC_FALSE;
}
static PetscBool IsSource(const void *field) { return IsScatterField(field, offsetof(struct _p_PetscSF, vscat.xdata)); }
static PetscBool IsTarget(const void *field) { return IsScatterField(field, offsetof(struct _p_PetscSF, vscat.ydata)); }

static PetscErrorCode GetArrayReadAndMemType(Vec v, const PetscScalar **array, PetscMemType *type)
{
  if (type) *type = PETSC_MEMTYPE_HOST;
  if (!IsSource(array)) return VecGetArrayRead(v, array);
  claimed_from = v;
  claimant = (PetscSF)((char *)array - offsetof(struct _p_PetscSF, vscat.xdata));
  *array = &placeholder;
  return PETSC_SUCCESS;
}

static PetscErrorCode GetArrayAndMemType(Vec v, PetscScalar **array, PetscMemType *type)
{
  if (type) *type = PETSC_MEMTYPE_HOST;
  if (!IsTarget(array)) return VecGetArray(v, array);
  claimed_to = v;
  claimant = (PetscSF)((char *)array - offsetof(struct _p_PetscSF, vscat.ydata));
  *array = &placeholder;
  return PETSC_SUCCESS;
}

static PetscErrorCode RestoreArrayAndMemType(Vec v, PetscScalar **array)
{
  return IsTarget(array) ? PETSC_SUCCESS : HmVecRestoreHostArray(v, array);
}

void HmVecSetScatterOps(struct _VecOps *ops)
{
  ops->getarrayreadandmemtype = GetArrayReadAndMemType;
  ops->getarrayandmemtype = GetArrayAndMemType;
  ops->restorearrayandmemtype = RestoreArrayAndMemType;
}

static PetscBool IsParallel(Vec v) { return v && v->map->size > 1 ? PETSC_TRUE : PETSC_FALSE; }

/* Every rank must come to the same answer, so in parallel it may depend on types but not on where entries are. */
static PetscErrorCode ChooseWay(PetscSF sf, Scatter *s)
{
  PetscBool source_on_device = PETSC_FALSE, host_is_in_use = PETSC_FALSE;
  PetscMPIInt ranks;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)sf), &ranks));
  if (s->from) PetscCall(HmVecIsCurrent(s->from, HM_ON_DEVICE, &source_on_device));
  s->within_one_array = PETSC_FALSE;
  if (s->from && s->to) PetscCall(HmVecShareEntries(s->from, s->to, &s->within_one_array));
  /* Programs keep a ghosted vector's host array through an update, and expect to find the ghosts there. */
  if (s->within_one_array) PetscCall(HmVecIsCurrent(s->to, HM_ON_HOST, &host_is_in_use));
  if (host_is_in_use) source_on_device = PETSC_FALSE;
  const PetscBool wanted = ranks > 1 ? IsParallel(s->from) || IsParallel(s->to) : source_on_device && s->to;
  /* VecScatterRemap() changes the graph without notice, and marks that only by forgetting the length. */
  s->own_exchange = wanted && s->from != s->to && claimant->vscat.from_n >= 0 ? PETSC_TRUE : PETSC_FALSE;
  s->move.from_device = s->move.to_device = PETSC_FALSE;
  if (!s->own_exchange) PetscFunctionReturn(PETSC_SUCCESS);
  if (!s->exchange) PetscCall(HmHaloCreate(sf, &s->exchange));
  if (HmHaloHasLocalPart(s->exchange) || s->within_one_array) {
    s->move.from_device = s->move.to_device = source_on_device && s->to ? PETSC_TRUE : PETSC_FALSE;
  } else {
    s->move.from_device = source_on_device;
    if (s->to) PetscCall(HmVecIsCurrent(s->to, HM_ON_DEVICE, &s->move.to_device));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FetchArrays(Scatter *s)
{
  HmMove *move = &s->move;
  HmVecState *state;
  PetscBool overwritten = PETSC_FALSE;
  PetscFunctionBegin;
  if (s->from)
    PetscCall(
        HmVecEntries(s->from, move->from_device ? HM_ON_DEVICE : HM_ON_HOST, HM_READ, (PetscScalar **)&move->from));
  if (!s->to) PetscFunctionReturn(PETSC_SUCCESS);
  if (move->to_device && move->join == HM_REPLACE)
    PetscCall(HmHaloCovers(s->exchange, move->direction, s->to->map->n / s->block, &overwritten));
  PetscCall(HmVecEntries(s->to, move->to_device ? HM_ON_DEVICE : HM_ON_HOST, overwritten ? HM_WRITE : HM_READ_WRITE,
                         (PetscScalar **)&move->to));
  PetscCall(HmVecStateOf(s->to, &state));
  s->shared_target = s->within_one_array || state->whole || state->global_form ? PETSC_TRUE : PETSC_FALSE;
  s->holds_target = s->shared_target && !move->to_device ? PETSC_TRUE : PETSC_FALSE;
  if (s->holds_target) PetscCall(HmVecHold(s->to, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc does not unlock the vectors after an error, and a retry would then be refused. */
static PetscErrorCode Abandon(const Scatter *s, PetscErrorCode error)
{
  PetscFunctionBegin;
  if (s->from && s->from != s->to) PetscCall(VecLockReadPop(s->from));
  if (s->to) PetscCall(VecLockWriteSet(s->to, PETSC_FALSE));
  if (s->to) PetscCall(HmVecDistrustDevice(s->to));
  PetscFunctionReturn(error);
}

static PetscErrorCode ParentBegin(PetscSF sf, HmDirection direction, MPI_Datatype unit, PetscMemType from_type,
                                  const void *from, PetscMemType to_type, void *to, MPI_Op op)
{
  return (direction == HM_TO_LEAVES ? parent.BcastBegin : parent.ReduceBegin)(sf, unit, from_type, from, to_type, to,
                                                                              op);
}

static PetscErrorCode Begin(PetscSF sf, HmDirection direction, MPI_Datatype unit, PetscMemType from_type,
                            const void *from, PetscMemType to_type, void *to, MPI_Op op)
{
  Scatter *s = HmFind(scatters, (uintptr_t)sf);
  int unit_bytes;
  PetscFunctionBegin;
  if (from != &placeholder && to != &placeholder)
    PetscFunctionReturn(ParentBegin(sf, direction, unit, from_type, from, to_type, to, op));
  PetscCallMPI(MPI_Type_size(unit, &unit_bytes));
  s->block = unit_bytes / (int)sizeof(PetscScalar);
  s->from = from == &placeholder ? claimed_from : NULL;
  s->to = to == &placeholder ? claimed_to : NULL;
  s->shared_target = s->holds_target = PETSC_FALSE;
  s->move = (HmMove){.direction = direction, .from = from, .to = to, .unit_bytes = (size_t)unit_bytes};
  s->move.join = op == MPI_REPLACE ? HM_REPLACE
                 : op == MPIU_SUM  ? HM_ADD
                 : op == MPIU_MAX  ? HM_KEEP_LARGER
                                   : HM_KEEP_SMALLER;
  PetscCall(ChooseWay(sf, s));
  PetscErrorCode error = FetchArrays(s);
  if (!s->own_exchange)
    PetscFunctionReturn(error ? Abandon(s, error)
                              : ParentBegin(sf, direction, unit, from_type, s->move.from, to_type, s->move.to, op));
  error = HmHaloBegin(s->exchange, &s->move, error);
  if (!error && s->shared_target && s->move.to_device) error = HmVecWritten(s->to, HM_ON_DEVICE);
  /* An error is kept for VecScatterEnd(), which must still take the neighbours' messages. */
  s->error = HmHaloSend(s->exchange, error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A program may also ask for the host array while the entries travel, to work on the others. */
static PetscErrorCode FollowToHost(Scatter *s)
{
  PetscBool fetched;
  PetscFunctionBegin;
  PetscCall(HmVecIsCurrent(s->to, HM_ON_HOST, &fetched));
  if (!fetched) PetscFunctionReturn(PETSC_SUCCESS);
  s->move.to_device = PETSC_FALSE;
  PetscCall(HmVecEntries(s->to, HM_ON_HOST, HM_READ_WRITE, (PetscScalar **)&s->move.to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode End(PetscSF sf, HmDirection direction, MPI_Datatype unit, const void *from, void *to, MPI_Op op)
{
  PetscErrorCode (*const parent_end)(PetscSF, MPI_Datatype, const void *, void *, MPI_Op) =
      direction == HM_TO_LEAVES ? parent.BcastEnd : parent.ReduceEnd;
  Scatter *s = HmFind(scatters, (uintptr_t)sf);
  PetscFunctionBegin;
  if (from != &placeholder && to != &placeholder) PetscFunctionReturn(parent_end(sf, unit, from, to, op));
  if (s->shared_target && s->move.to_device && !s->error) PetscCall(FollowToHost(s));
  const PetscErrorCode error =
      s->own_exchange ? HmHaloEnd(s->exchange, &s->move, s->error) : parent_end(sf, unit, s->move.from, s->move.to, op);
  if (s->holds_target) PetscCall(HmVecHold(s->to, PETSC_FALSE));
  if (error) PetscFunctionReturn(Abandon(s, error));
  if (s->to) PetscCall(HmVecWritten(s->to, s->move.to_device ? HM_ON_DEVICE : HM_ON_HOST));
  if (!s->move.from_device && !s->move.to_device) PetscFunctionReturn(PETSC_SUCCESS);
  HmCount(HM_COUNT_SCATTER);
  PetscCall(HmOperationDone(0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BcastBegin(PetscSF sf, MPI_Datatype unit, PetscMemType from_type, const void *from,
                                 PetscMemType to_type, void *to, MPI_Op op)
{
  return Begin(sf, HM_TO_LEAVES, unit, from_type, from, to_type, to, op);
}

static PetscErrorCode ReduceBegin(PetscSF sf, MPI_Datatype unit, PetscMemType from_type, const void *from,
                                  PetscMemType to_type, void *to, MPI_Op op)
{
  return Begin(sf, HM_TO_ROOTS, unit, from_type, from, to_type, to, op);
}

static PetscErrorCode BcastEnd(PetscSF sf, MPI_Datatype unit, const void *from, void *to, MPI_Op op)
{
  return End(sf, HM_TO_LEAVES, unit, from, to, op);
}
static PetscErrorCode ReduceEnd(PetscSF sf, MPI_Datatype unit, const void *from, void *to, MPI_Op op)
{
  return End(sf, HM_TO_ROOTS, unit, from, to, op);
}

static PetscErrorCode Reset(PetscSF sf)
{
  Scatter *s = HmFind(scatters, (uintptr_t)sf);
  PetscFunctionBegin;
  if (s) PetscCall(HmHaloDestroy(&s->exchange));
  PetscCall(parent.Reset(sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(PetscSF sf)
{
  Scatter *s = HmFind(scatters, (uintptr_t)sf);
  PetscFunctionBegin;
  PetscCall(HmRemember(&scatters, (uintptr_t)sf, NULL));
  PetscCall(HmHaloDestroy(&s->exchange));
  PetscCall(PetscFree(s));
  PetscCall(parent.Destroy(sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PetscSF sf)
{
  Scatter *s;
  PetscFunctionBegin;
  PetscCall(create_parent(sf));
  parent = *sf->ops;
  sf->ops->BcastBegin = BcastBegin;
  sf->ops->BcastEnd = BcastEnd;
  sf->ops->ReduceBegin = ReduceBegin;
  sf->ops->ReduceEnd = ReduceEnd;
  sf->ops->Reset = Reset;
  sf->ops->Destroy = Destroy;
  PetscCall(PetscNew(&s));
  PetscCall(HmRemember(&scatters, (uintptr_t)sf, s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmScatterRegister(void)
{
  PetscFunctionBegin;
  PetscCall(PetscSFInitializePackage());
  PetscCall(PetscFunctionListFind(PetscSFList, PETSCSFBASIC, &create_parent));
  PetscCall(PetscSFRegister(PETSCSFBASIC, Create));
  PetscFunctionReturn(PETSC_SUCCESS);
}
