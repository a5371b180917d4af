/* Replaces: the communication of a basic PetscSF, when a VecScatter gives it our vectors. ASM, fieldsplit and
   DMGlobalToLocal() rest on that.
   Why: VecScatterBegin() asks both vectors for their arrays and hands those to its PetscSF; a device pointer would
   crash it. But it has the vectors write the pointers into the PetscSF itself, so the address tells who is asking.
   Our vectors answer with that address, and the PetscSF finds them by it. Any other caller gets the host's array.
   Without it: each scatter takes both vectors through the host. */
#include "petsc/comm/halo.h"
#include "petsc/hooks/vec_hooks.h"
#include "petsc/runtime/address_map.h"
#include "petsc/vec/host_array.h"
#include "petsc/vec/vec.h"

#include <petsc/private/sfimpl.h>

typedef struct {
  PetscSF sf;
  Vec source, target; /* the last that this PetscSF asked for their arrays */
  HmHalo *halo;

  /* The scatter under way. With SCATTER_LOCAL, its vectors were asked by another PetscSF. */
  Vec from, to; /* NULL for a vector that is not ours */
  HmMove move;
  PetscBool uses_halo, holds_target;
  PetscErrorCode error;
} Scatter;

static PetscHmAddressMap scatters;
static PetscErrorCode (*create_parent)(PetscSF);
static struct _PetscSFOps parent;

/* The scatter in which this is the address of the source's pointer, or of the target's; or NULL. */
static Scatter *WithSourceAt(const void *address)
{
  return HmFind(scatters, (uintptr_t)address - offsetof(struct _p_PetscSF, vscat.xdata));
}

static Scatter *WithTargetAt(const void *address)
{
  return HmFind(scatters, (uintptr_t)address - offsetof(struct _p_PetscSF, vscat.ydata));
}

static PetscBool Claim(Vec v, const void *address)
{
  Scatter *as_source = WithSourceAt(address), *as_target = WithTargetAt(address);
  if (as_source) as_source->source = v;
  if (as_target) as_target->target = v;
  return as_source || as_target ? PETSC_TRUE : PETSC_FALSE;
}

static bool IsParallel(Vec v) { return v && v->map->size > 1; }

static bool SuitsDevice(Vec v, hm_access access)
{
  if (!v || HmVecStateOf(v)->bound_to_host) return false;
  return HmVecIsCurrent(v, HM_ON_DEVICE) && !(access == HM_WRITE && HmVecIsHeld(v));
}

/* Every rank must agree on using the halo, so in parallel that may depend on types but not on where entries are. */
static PetscErrorCode ChooseSides(Scatter *s, PetscSF asker)
{
  const bool one_array = s->from && s->to && HmVecStateOf(s->from)->view.storage == HmVecStateOf(s->to)->view.storage;
  bool both_on_device = SuitsDevice(s->from, HM_READ) && s->to && !HmVecIsHeld(s->to);
  PetscMPIInt ranks;
  PetscFunctionBegin;
  /* Programs keep a ghosted vector's host array through an update, and expect to find the ghosts there. */
  if (one_array && HmVecIsCurrent(s->to, HM_ON_HOST)) both_on_device = false;

  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)s->sf), &ranks));
  const bool wanted = ranks > 1 ? IsParallel(s->from) || IsParallel(s->to) : both_on_device;
  /* VecScatterRemap() changes the graph without notice, and marks that only by forgetting the length. */
  s->uses_halo = wanted && s->from != s->to && asker->vscat.from_n >= 0 ? PETSC_TRUE : PETSC_FALSE;
  if (!s->uses_halo) PetscFunctionReturn(PETSC_SUCCESS);

  if (!s->halo) PetscCall(HmHaloCreate(s->sf, &s->halo));
  const bool same_side = HmHaloHasLocalPart(s->halo) || one_array;
  s->move.from_device = (PetscBool)(same_side ? both_on_device : SuitsDevice(s->from, HM_READ));
  s->move.to_device = (PetscBool)(same_side ? both_on_device : SuitsDevice(s->to, HM_WRITE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A target on the host is held, since other vectors may stand for the same storage and be used meanwhile. */
static PetscErrorCode GetArrays(Scatter *s)
{
  HmMove *move = &s->move;
  PetscBool overwritten = PETSC_FALSE;
  PetscFunctionBegin;
  if (s->from) PetscCall(HmVecGetEntries(s->from, move->from_device ? HM_ON_DEVICE : HM_ON_HOST, HM_READ, &move->from));
  if (!s->to) PetscFunctionReturn(PETSC_SUCCESS);

  if (!move->to_device) {
    PetscCall(HmVecGetHostArray(s->to, HM_READ_WRITE, &move->to));
    s->holds_target = PETSC_TRUE;
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  const PetscInt block = (PetscInt)(move->unit_bytes / sizeof(PetscScalar)), n = s->to->map->n;
  if (move->join == HM_REPLACE && n % block == 0)
    PetscCall(HmHaloCovers(s->halo, move->direction, n / block, &overwritten));
  PetscCall(HmVecGetEntries(s->to, HM_ON_DEVICE, overwritten ? HM_WRITE : HM_READ_WRITE, &move->to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc does not unlock the vectors after an error, and a retry would then be refused. */
static PetscErrorCode Abandon(const Scatter *s, PetscErrorCode error)
{
  PetscFunctionBegin;
  if (s->from && s->from != s->to) PetscCall(VecLockReadPop(s->from));
  if (s->to) PetscCall(VecLockWriteSet(s->to, PETSC_FALSE));
  if (s->to) HmVecWriteFailed(s->to);
  PetscFunctionReturn(error);
}

static hm_join JoinOf(MPI_Op op)
{
  if (op == MPI_REPLACE) return HM_REPLACE;
  if (op == MPIU_SUM) return HM_ADD;
  return op == MPIU_MAX ? HM_KEEP_LARGER : HM_KEEP_SMALLER;
}

static PetscErrorCode Begin(PetscSF sf, HmDirection direction, MPI_Datatype unit, PetscMemType from_type,
                            const void *from, PetscMemType to_type, void *to, MPI_Op op)
{
  __typeof__(parent.BcastBegin) parent_begin = direction == HM_TO_LEAVES ? parent.BcastBegin : parent.ReduceBegin;
  const Scatter *of_source = WithSourceAt(from), *of_target = WithTargetAt(to);
  int unit_bytes;
  PetscFunctionBegin;
  if (!of_source && !of_target) PetscFunctionReturn(parent_begin(sf, unit, from_type, from, to_type, to, op));

  Scatter *s = HmFind(scatters, (uintptr_t)sf);
  PetscCallMPI(MPI_Type_size(unit, &unit_bytes));
  s->from = of_source ? of_source->source : NULL;
  s->to = of_target ? of_target->target : NULL;
  s->holds_target = PETSC_FALSE;
  s->move = (HmMove){direction, JoinOf(op), from, to, PETSC_FALSE, PETSC_FALSE, (size_t)unit_bytes};
  PetscCall(ChooseSides(s, (of_source ? of_source : of_target)->sf));

  PetscErrorCode error = GetArrays(s);
  if (!s->uses_halo && error) PetscFunctionReturn(Abandon(s, error));
  if (!s->uses_halo) PetscFunctionReturn(parent_begin(sf, unit, from_type, s->move.from, to_type, s->move.to, op));

  /* As on the host, the entries that stay on the rank can be read from here on. */
  error = HmHaloBegin(s->halo, &s->move, error);
  if (!error && s->move.to_device) error = HmVecEntriesWritten(s->to, HM_ON_DEVICE);
  /* An error is kept for VecScatterEnd(), which must still take the neighbours' messages. */
  s->error = HmHaloSend(s->halo, error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EndHalo(Scatter *s)
{
  PetscErrorCode error = s->error;
  /* The program has asked for the host's array while the entries travelled. */
  if (!error && s->move.to_device && HmVecIsCurrent(s->to, HM_ON_HOST)) {
    s->move.to_device = PETSC_FALSE;
    error = HmVecGetEntries(s->to, HM_ON_HOST, HM_READ_WRITE, &s->move.to);
  }
  return HmHaloEnd(s->halo, &s->move, error);
}

static PetscErrorCode End(PetscSF sf, HmDirection direction, MPI_Datatype unit, const void *from, void *to, MPI_Op op)
{
  __typeof__(parent.BcastEnd) parent_end = direction == HM_TO_LEAVES ? parent.BcastEnd : parent.ReduceEnd;
  PetscFunctionBegin;
  if (!WithSourceAt(from) && !WithTargetAt(to)) PetscFunctionReturn(parent_end(sf, unit, from, to, op));

  Scatter *s = HmFind(scatters, (uintptr_t)sf);
  PetscErrorCode error = s->uses_halo ? EndHalo(s) : parent_end(sf, unit, s->move.from, s->move.to, op);
  if (s->holds_target) PetscCall(HmVecRestoreHostArray(s->to, HM_READ_WRITE));
  if (!error && s->to) error = HmVecEntriesWritten(s->to, s->move.to_device ? HM_ON_DEVICE : HM_ON_HOST);
  if (error) PetscFunctionReturn(Abandon(s, error));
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
  if (s) PetscCall(HmHaloDestroy(&s->halo));
  PetscCall(parent.Reset(sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(PetscSF sf)
{
  Scatter *s = HmFind(scatters, (uintptr_t)sf);
  PetscFunctionBegin;
  PetscCall(HmRemember(&scatters, (uintptr_t)sf, NULL));
  PetscCall(HmHaloDestroy(&s->halo));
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
  s->sf = sf;
  PetscCall(HmRemember(&scatters, (uintptr_t)sf, s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmScatterRegister(void)
{
  PetscFunctionBegin;
  PetscCall(PetscSFInitializePackage());
  PetscCall(PetscFunctionListFind(PetscSFList, PETSCSFBASIC, &create_parent));
  PetscCall(PetscSFRegister(PETSCSFBASIC, Create));
  HmVecSetArrayClaim(Claim);
  PetscFunctionReturn(PETSC_SUCCESS);
}
