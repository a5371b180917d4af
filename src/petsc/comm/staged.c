#include "petsc/comm/staged.h"

enum { ROOTS, LEAVES }; /* a direction's number is that of the end it starts from */

/* One end of the graph's edges. The lists are the PetscSF's, and include this rank. */
typedef struct {
  HmRankCount ranks;
  const PetscMPIInt *rank;
  const PetscInt *start, *index;
  PetscInt local_edges, remote_edges;
  char *plain_buffer, *pinned_buffer, *device_buffer;
} End;

typedef struct {
  hm_scatter_plan pack, local, unpack;
  PetscBool planned;
  int32_t reached; /* distinct units that get a value */
} Plans;

struct HmStaged {
  MPI_Comm comm;
  PetscMPIInt tag, me, messages;
  End end[2];
  Plans plans[2];
  size_t unit_bytes; /* that the buffers have room for */
  MPI_Request *requests;
  MPI_Status *statuses;
  hm_event *packed, *uploaded;
  PetscBool packing_on_device, sent;
};

static char *HostBuffer(const End *end) { return end->pinned_buffer ? end->pinned_buffer : end->plain_buffer; }
static PetscInt Edges(const End *end, int r) { return end->start[r + 1] - end->start[r]; }

/* Nothing that can fail on one rank alone is done here, since that rank could not tell its neighbours. */
PetscErrorCode HmStagedCreate(PetscSF sf, HmStaged **staged)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(staged));
  HmStaged *s = *staged;
  End *roots = s->end + ROOTS, *leaves = s->end + LEAVES;
  s->comm = PetscObjectComm((PetscObject)sf);
  s->tag = ((PetscObject)sf)->tag;
  PetscCallMPI(MPI_Comm_rank(s->comm, &s->me));

  PetscCall(PetscSFGetLeafRanks(sf, &roots->ranks, &roots->rank, &roots->start, &roots->index));
  PetscCall(PetscSFGetRootRanks(sf, &leaves->ranks, &leaves->rank, &leaves->start, &leaves->index, NULL));
  for (End *end = roots; end <= leaves; end++)
    for (int r = 0; r < end->ranks; r++)
      *(end->rank[r] == s->me ? &end->local_edges : &end->remote_edges) += Edges(end, r);

  PetscCall(PetscMalloc2(roots->ranks + leaves->ranks, &s->requests, roots->ranks + leaves->ranks, &s->statuses));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status DestroyPlans(Plans *plans)
{
  HM_TRY(hm_scatter_plan_destroy(&plans->pack));
  HM_TRY(hm_scatter_plan_destroy(&plans->local));
  return hm_scatter_plan_destroy(&plans->unpack);
}

/* Freeing pinned memory waits for the copies that still use it. */
static hm_status FreeDeviceBuffers(HmStaged *s)
{
  for (End *end = s->end; end < s->end + 2; end++) {
    HM_TRY(hm_pinned_free(&end->pinned_buffer));
    HM_TRY(hm_release(&end->device_buffer));
  }
  return HM_OK;
}

PetscErrorCode HmStagedDestroy(HmStaged **staged)
{
  HmStaged *s = *staged;
  PetscFunctionBegin;
  if (!s) PetscFunctionReturn(PETSC_SUCCESS);

  HmCall(FreeDeviceBuffers(s));
  for (int i = 0; i < 2; i++) {
    HmCall(DestroyPlans(s->plans + i));
    PetscCall(PetscFree(s->end[i].plain_buffer));
  }
  HmCall(hm_event_destroy(&s->packed));
  HmCall(hm_event_destroy(&s->uploaded));
  PetscCall(PetscFree2(s->requests, s->statuses));
  PetscCall(PetscFree(*staged));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool HmStagedHasLocalPart(const HmStaged *s) { return s->end[ROOTS].local_edges ? PETSC_TRUE : PETSC_FALSE; }

/* An end's indices in 32 bits. One block holds those of the remote edges, then those of the local ones. */
typedef struct {
  int32_t *remote, *local, extent;
} Indices;

static hm_status ListIndices(const End *end, PetscMPIInt me, Indices *indices)
{
  HM_TRY(HM_HOST_NEW((size_t)end->remote_edges + (size_t)end->local_edges, &indices->remote));
  indices->local = indices->remote + end->remote_edges;

  int32_t *remote = indices->remote, *local = indices->local;
  for (int r = 0; r < end->ranks; r++) {
    for (PetscInt k = end->start[r]; k < end->start[r + 1]; k++) {
      if (end->index[k] >= INT32_MAX || k >= INT32_MAX - 1)
        return hm_fail(HM_ERROR_TOO_LARGE, "A scatter of more than 2^31 entries on one rank; use more ranks");
      *(end->rank[r] == me ? local++ : remote++) = (int32_t)end->index[k];
      indices->extent = PetscMax(indices->extent, (int32_t)end->index[k] + 1);
    }
  }
  return HM_OK;
}

static hm_status PlanFromIndices(const End *from, const Indices *source, const End *to, const Indices *target,
                                 Plans *plans)
{
  HM_TRY(hm_scatter_plan_create(from->remote_edges, source->remote, NULL, (int32_t)from->remote_edges, false,
                                &plans->pack));
  HM_TRY(hm_scatter_plan_create(to->local_edges, source->local, target->local, target->extent, false, &plans->local));
  HM_TRY(hm_scatter_plan_create(to->remote_edges, NULL, target->remote, target->extent, false, &plans->unpack));

  char *seen;
  HM_TRY(HM_HOST_NEW(target->extent, &seen));
  plans->reached = 0;
  for (PetscInt k = 0; k < to->remote_edges + to->local_edges; k++) {
    plans->reached += !seen[target->remote[k]];
    seen[target->remote[k]] = 1;
  }
  free(seen);

  plans->planned = PETSC_TRUE;
  return HM_OK;
}

static hm_status Plan(HmStaged *s, HmDirection direction)
{
  const End *from = s->end + direction, *to = s->end + !direction;
  Plans *plans = s->plans + direction;
  Indices source = {NULL, NULL, 0}, target = source;
  if (plans->planned) return HM_OK;
  HM_TRY(DestroyPlans(plans));

  hm_status status = ListIndices(from, s->me, &source);
  if (status == HM_OK) status = ListIndices(to, s->me, &target);
  if (status == HM_OK) status = PlanFromIndices(from, &source, to, &target, plans);
  free(source.remote);
  free(target.remote);
  return status;
}

PetscErrorCode HmStagedCovers(HmStaged *s, HmDirection direction, PetscInt units, PetscBool *covers)
{
  PetscFunctionBegin;
  HmCall(Plan(s, direction));
  *covers = s->plans[direction].reached == units ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank that has failed needs the plain buffers too, to take its neighbours' messages. */
static PetscErrorCode GrowBuffers(HmStaged *s, size_t unit_bytes)
{
  PetscFunctionBegin;
  for (End *end = s->end; end < s->end + 2; end++) {
    PetscCall(PetscFree(end->plain_buffer));
    PetscCall(PetscMalloc((size_t)end->remote_edges * unit_bytes, &end->plain_buffer));
  }
  s->unit_bytes = unit_bytes;

  const hm_status status = FreeDeviceBuffers(s);
  for (End *end = s->end; end < s->end + 2; end++) end->pinned_buffer = end->device_buffer = NULL; /* too small */
  PetscFunctionReturn(HmError(status));
}

static hm_status PrepareDevice(HmStaged *s, End *end)
{
  const size_t bytes = (size_t)end->remote_edges * s->unit_bytes;
  if (!s->packed) HM_TRY(hm_event_create(&s->packed));
  if (!s->uploaded) HM_TRY(hm_event_create(&s->uploaded));
  if (!end->pinned_buffer) HM_TRY(hm_pinned_alloc(bytes, &end->pinned_buffer));
  return end->device_buffer ? HM_OK : hm_alloc(bytes, &end->device_buffer);
}

static hm_status Pack(HmStaged *s, const HmMove *move)
{
  Plans *plans = s->plans + move->direction;
  End *from = s->end + move->direction, *to = s->end + !move->direction;
  const size_t unit_bytes = move->unit_bytes;
  const bool receives = move->to_device && to->remote_edges;
  s->packing_on_device = move->from_device && from->remote_edges ? PETSC_TRUE : PETSC_FALSE;
  if (s->uploaded) HM_TRY(hm_event_wait(s->uploaded)); /* the last move's upload still reads a host buffer */
  HM_TRY(Plan(s, move->direction));
  if (receives) HM_TRY(PrepareDevice(s, to));

  if (s->packing_on_device) {
    HM_TRY(PrepareDevice(s, from));
    HM_TRY(hm_scatter_units_on_device(&plans->pack, HM_REPLACE, unit_bytes, move->from, from->device_buffer));
  } else {
    hm_scatter_units_on_host(&plans->pack, HM_REPLACE, unit_bytes, move->from, HostBuffer(from));
  }

  if (receives || s->packing_on_device) HM_TRY(hm_copies_follow_compute());
  if (s->packing_on_device)
    HM_TRY(hm_download_async(from->pinned_buffer, from->device_buffer, (size_t)from->remote_edges * unit_bytes,
                             s->packed));

  if (move->from_device && from->local_edges)
    return hm_scatter_units_on_device(&plans->local, move->join, unit_bytes, move->from, move->to);
  hm_scatter_units_on_host(&plans->local, move->join, unit_bytes, move->from, move->to);
  return HM_OK;
}

PetscErrorCode HmStagedPack(HmStaged *s, const HmMove *move, PetscErrorCode error)
{
  PetscFunctionBegin;
  s->sent = PETSC_FALSE;
  if (move->unit_bytes > s->unit_bytes) PetscCall(GrowBuffers(s, move->unit_bytes));
  if (error) PetscFunctionReturn(error);

  HmCallLogged(HM_Halo, Pack(s, move));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank that has failed sends empty messages. */
PetscErrorCode HmStagedSend(HmStaged *s, const HmMove *move, MPI_Datatype unit, PetscErrorCode error)
{
  const End *from = s->end + move->direction, *to = s->end + !move->direction;
  PetscFunctionBegin;
  if (s->sent) PetscFunctionReturn(error);
  s->sent = PETSC_TRUE;
  s->messages = 0;
  if (error && s->uploaded) (void)hm_event_wait(s->uploaded);

  char *place = HostBuffer(to);
  for (int r = 0; r < to->ranks; r++) {
    if (to->rank[r] == s->me) continue;
    PetscCallMPI(MPI_Irecv(place, (int)Edges(to, r), unit, to->rank[r], s->tag, s->comm, s->requests + s->messages));
    place += (size_t)Edges(to, r) * move->unit_bytes;
    s->messages++;
  }

  if (!error && s->packing_on_device) error = HmError(hm_event_wait(s->packed));
  place = HostBuffer(from);
  for (int r = 0; r < from->ranks; r++) {
    const int count = error ? 0 : (int)Edges(from, r);
    if (from->rank[r] == s->me) continue;
    PetscCallMPI(MPI_Isend(place, count, unit, from->rank[r], s->tag, s->comm, s->requests + s->messages));
    place += (size_t)count * move->unit_bytes;
    s->messages++;
  }
  PetscFunctionReturn(error);
}

static hm_status Unpack(HmStaged *s, const HmMove *move)
{
  hm_scatter_plan *unpack = &s->plans[move->direction].unpack;
  const End *to = s->end + !move->direction;
  if (!to->remote_edges) return HM_OK;
  if (!move->to_device) {
    hm_scatter_units_on_host(unpack, move->join, move->unit_bytes, HostBuffer(to), move->to);
    return HM_OK;
  }

  HM_TRY(
      hm_upload_async(to->device_buffer, to->pinned_buffer, (size_t)to->remote_edges * move->unit_bytes, s->uploaded));
  return hm_scatter_units_on_device(unpack, move->join, move->unit_bytes, to->device_buffer, move->to);
}

PetscErrorCode HmStagedUnpack(HmStaged *s, const HmMove *move, MPI_Datatype unit, PetscErrorCode error)
{
  const End *to = s->end + !move->direction;
  MPI_Status *status = s->statuses;
  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(HM_Halo, 0, 0, 0, 0));
  PetscCallMPI(MPI_Waitall(s->messages, s->requests, s->statuses));
  for (int r = 0; r < to->ranks && !error; r++) {
    int received;
    if (to->rank[r] == s->me) continue;
    PetscCallMPI(MPI_Get_count(status++, unit, &received));
    if (received != Edges(to, r)) error = HmOtherRankFailed();
  }

  if (!error) error = HmError(Unpack(s, move));
  PetscCall(PetscLogEventEnd(HM_Halo, 0, 0, 0, 0));
  if (error || move->join != HM_ADD) PetscFunctionReturn(error);

  const size_t scalars = move->unit_bytes / sizeof(PetscScalar);
  PetscCall(HmLogDeviceFlops((PetscLogDouble)scalars * (PetscLogDouble)(to->local_edges + to->remote_edges)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
