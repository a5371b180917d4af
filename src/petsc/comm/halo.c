#include "petsc/comm/halo.h"

enum { ROOTS, LEAVES }; /* a direction's number is that of the end it starts from */

/* One end of the graph's edges: the neighbours, and the scalars that each of them takes or gives. */
typedef struct {
  PetscMPIInt neighbours, *rank;
  int32_t *start, *index, *local_index, extent;
  PetscScalar *plain_buffer, *pinned_buffer, *device_buffer;
} End;

typedef struct {
  hm_scatter_plan pack, local, unpack;
  PetscBool planned;
  int32_t reached; /* distinct entries that get a value */
} Routes;

struct HmHalo {
  MPI_Comm comm;
  PetscMPIInt tag;
  End end[2];
  int32_t local_edges;
  Routes routes[2];
  MPI_Request *requests;
  MPI_Status *statuses;
  hm_event *packed, *uploaded;
  PetscBool packing_on_device;
};

static int32_t RemoteEdges(const End *end) { return end->start[end->neighbours]; }
static size_t BufferBytes(const End *end) { return (size_t)RemoteEdges(end) * sizeof(PetscScalar); }
static PetscScalar *HostBuffer(const End *end) { return end->pinned_buffer ? end->pinned_buffer : end->plain_buffer; }

static PetscErrorCode ReadEnd(HmHalo *e, PetscInt block, HmRankCount count, const PetscMPIInt rank[],
                              const PetscInt start[], const PetscInt index[], End *end)
{
  const int64_t scalars = count ? (int64_t)start[count] * block : 0;
  PetscMPIInt me;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(e->comm, &me));
  e->local_edges = 0;
  for (HmRankCount r = 0; r < count; r++)
    e->local_edges += rank[r] == me ? (int32_t)((start[r + 1] - start[r]) * block) : 0;
  PetscCall(PetscCalloc5(count, &end->rank, count + 1, &end->start, scalars - e->local_edges, &end->index,
                         e->local_edges, &end->local_index, scalars - e->local_edges, &end->plain_buffer));
  int64_t extent = 0;
  for (HmRankCount r = 0; r < count; r++) {
    int32_t *to = rank[r] == me ? end->local_index : end->index + RemoteEdges(end);
    for (PetscInt k = start[r]; k < start[r + 1]; k++) {
      for (PetscInt b = 0; b < block; b++) *to++ = (int32_t)(index[k] * block + b);
      extent = PetscMax(extent, ((int64_t)index[k] + 1) * block);
    }
    if (rank[r] == me) continue;
    end->rank[end->neighbours++] = rank[r];
    end->start[end->neighbours] = (int32_t)(to - end->index);
  }
  PetscCheck(scalars < INT32_MAX && extent < INT32_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "hipmat: a scatter of more than 2^31 entries on one rank; use more ranks");
  end->extent = (int32_t)extent;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmHaloCreate(PetscSF sf, PetscInt block, HmHalo **exchange)
{
  HmRankCount count;
  const PetscMPIInt *rank;
  const PetscInt *start, *index;
  PetscFunctionBegin;
  PetscCall(PetscNew(exchange));
  HmHalo *e = *exchange;
  e->comm = PetscObjectComm((PetscObject)sf);
  e->tag = ((PetscObject)sf)->tag;
  PetscCall(PetscSFGetLeafRanks(sf, &count, &rank, &start, &index));
  PetscCall(ReadEnd(e, block, count, rank, start, index, e->end + ROOTS));
  PetscCall(PetscSFGetRootRanks(sf, &count, &rank, &start, &index, NULL));
  PetscCall(ReadEnd(e, block, count, rank, start, index, e->end + LEAVES));
  const int messages = e->end[ROOTS].neighbours + e->end[LEAVES].neighbours;
  PetscCall(PetscMalloc2(messages, &e->requests, messages, &e->statuses));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status DestroyRoutes(Routes *routes)
{
  HM_TRY(hm_scatter_plan_destroy(&routes->pack));
  HM_TRY(hm_scatter_plan_destroy(&routes->local));
  return hm_scatter_plan_destroy(&routes->unpack);
}

PetscErrorCode HmHaloDestroy(HmHalo **exchange)
{
  HmHalo *e = *exchange;
  PetscFunctionBegin;
  if (!e) PetscFunctionReturn(PETSC_SUCCESS);
  for (int i = 0; i < 2; i++) {
    End *end = e->end + i;
    HmCall(hm_pinned_free(&end->pinned_buffer)); /* this waits for copies that still use the buffers */
    HmCall(hm_release(&end->device_buffer));
    HmCall(DestroyRoutes(e->routes + i));
    PetscCall(PetscFree5(end->rank, end->start, end->index, end->local_index, end->plain_buffer));
  }
  HmCall(hm_event_destroy(&e->packed));
  HmCall(hm_event_destroy(&e->uploaded));
  PetscCall(PetscFree2(e->requests, e->statuses));
  PetscCall(PetscFree(*exchange));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool HmHaloHasLocalPart(const HmHalo *exchange) { return exchange->local_edges ? PETSC_TRUE : PETSC_FALSE; }

static hm_status PlanRoutes(HmHalo *e, HmDirection direction)
{
  Routes *routes = e->routes + direction;
  const End *from = e->end + direction, *to = e->end + !direction;
  if (routes->planned) return HM_OK;
  HM_TRY(DestroyRoutes(routes));
  HM_TRY(hm_scatter_plan_create(RemoteEdges(from), from->index, NULL, RemoteEdges(from), false, &routes->pack));
  HM_TRY(hm_scatter_plan_create(e->local_edges, from->local_index, to->local_index, to->extent, false, &routes->local));
  HM_TRY(hm_scatter_plan_create(RemoteEdges(to), NULL, to->index, to->extent, false, &routes->unpack));
  char *seen;
  HM_TRY(HM_HOST_NEW(to->extent, &seen));
  for (int32_t k = 0; k < e->local_edges; k++) seen[to->local_index[k]] = 1;
  routes->reached = routes->local.host.targets;
  for (int32_t k = 0; k < RemoteEdges(to); k++) {
    routes->reached += !seen[to->index[k]];
    seen[to->index[k]] = 1;
  }
  free(seen);
  routes->planned = PETSC_TRUE;
  return HM_OK;
}

PetscErrorCode HmHaloCovers(HmHalo *e, HmDirection direction, PetscInt size, PetscBool *covers)
{
  PetscFunctionBegin;
  HmCall(PlanRoutes(e, direction));
  *covers = e->routes[direction].reached == size ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status PrepareDevice(HmHalo *e, End *end)
{
  if (!e->packed) HM_TRY(hm_event_create(&e->packed));
  if (!e->uploaded) HM_TRY(hm_event_create(&e->uploaded));
  if (!end->pinned_buffer) HM_TRY(hm_pinned_alloc(BufferBytes(end), &end->pinned_buffer));
  return end->device_buffer ? HM_OK : hm_alloc(BufferBytes(end), &end->device_buffer);
}

static hm_status Pack(HmHalo *e, const HmMove *move)
{
  Routes *routes = e->routes + move->direction;
  End *from = e->end + move->direction, *to = e->end + !move->direction;
  const bool receives = move->to_device && RemoteEdges(to);
  e->packing_on_device = move->from_device && RemoteEdges(from) ? PETSC_TRUE : PETSC_FALSE;
  if (e->uploaded) HM_TRY(hm_event_wait(e->uploaded)); /* the last move's upload still reads a host buffer */
  HM_TRY(PlanRoutes(e, move->direction));
  if (receives) HM_TRY(PrepareDevice(e, to));
  if (e->packing_on_device) {
    HM_TRY(PrepareDevice(e, from));
    HM_TRY(hm_scatter_on_device(&routes->pack, HM_REPLACE, move->from, from->device_buffer));
  } else {
    hm_scatter_on_host(&routes->pack, HM_REPLACE, move->from, HostBuffer(from));
  }
  if (receives || e->packing_on_device) HM_TRY(hm_copies_follow_compute());
  if (e->packing_on_device)
    HM_TRY(hm_download_async(from->pinned_buffer, from->device_buffer, BufferBytes(from), e->packed));
  if (move->from_device && e->local_edges)
    return hm_scatter_on_device(&routes->local, move->join, move->from, move->to);
  hm_scatter_on_host(&routes->local, move->join, move->from, move->to);
  return HM_OK;
}

PetscErrorCode HmHaloPack(HmHalo *exchange, const HmMove *move)
{
  PetscFunctionBegin;
  HmCallLogged(HM_Halo, Pack(exchange, move));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank that has failed sends empty messages. */
PetscErrorCode HmHaloSend(HmHalo *e, HmDirection direction, PetscErrorCode error)
{
  const End *from = e->end + direction, *to = e->end + !direction;
  MPI_Request *request = e->requests;
  PetscFunctionBegin;
  if (error && e->uploaded) (void)hm_event_wait(e->uploaded);
  for (int r = 0; r < to->neighbours; r++)
    PetscCallMPI(MPI_Irecv(HostBuffer(to) + to->start[r], to->start[r + 1] - to->start[r], MPIU_SCALAR, to->rank[r],
                           e->tag, e->comm, request++));
  if (!error && e->packing_on_device) error = HmError(hm_event_wait(e->packed));
  for (int r = 0; r < from->neighbours; r++)
    PetscCallMPI(MPI_Isend(HostBuffer(from) + from->start[r], error ? 0 : from->start[r + 1] - from->start[r],
                           MPIU_SCALAR, from->rank[r], e->tag, e->comm, request++));
  PetscFunctionReturn(error);
}

static hm_status Unpack(HmHalo *e, const HmMove *move)
{
  hm_scatter_plan *unpack = &e->routes[move->direction].unpack;
  const End *to = e->end + !move->direction;
  if (!RemoteEdges(to)) return HM_OK;
  if (!move->to_device) {
    hm_scatter_on_host(unpack, move->join, HostBuffer(to), move->to);
    return HM_OK;
  }
  HM_TRY(hm_upload_async(to->device_buffer, to->pinned_buffer, BufferBytes(to), e->uploaded));
  return hm_scatter_on_device(unpack, move->join, to->device_buffer, move->to);
}

PetscErrorCode HmHaloUnpack(HmHalo *e, const HmMove *move, PetscErrorCode error)
{
  const End *to = e->end + !move->direction;
  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(HM_Halo, 0, 0, 0, 0));
  PetscCallMPI(MPI_Waitall(e->end[ROOTS].neighbours + e->end[LEAVES].neighbours, e->requests, e->statuses));
  for (int r = 0; r < to->neighbours && !error; r++) {
    int received;
    PetscCallMPI(MPI_Get_count(e->statuses + r, MPIU_SCALAR, &received));
    if (received != to->start[r + 1] - to->start[r]) error = HmOtherRankFailed();
  }
  if (!error) error = HmError(Unpack(e, move));
  PetscCall(PetscLogEventEnd(HM_Halo, 0, 0, 0, 0));
  PetscFunctionReturn(error);
}
