#include "petsc/pc/ranks.h"

#include "petsc/comm/halo.h"
#include "petsc/comm/parcels.h"

struct hm_halo {
  PetscSF sf;
  HmHalo *halo;
};

PetscBool HmHostCanTakeOver(hm_status status)
{
  const bool lacks_room = status == HM_ERROR_DEVICE_MEMORY || status == HM_ERROR_TOO_LARGE;
  return lacks_room || status == HM_ERROR_UNSUPPORTED ? PETSC_TRUE : PETSC_FALSE;
}

static int Severity(hm_status status)
{
  if (status == HM_OK) return 0;
  if (status == HM_ERROR_UNSUPPORTED) return 1;
  return HmHostCanTakeOver(status) ? 2 : 3;
}

/* Every collective call begins here, so a rank that has given up meets the others in whichever comes next. */
hm_status HmRanksShareStatus(HmRanks *ranks, hm_status status)
{
  struct {
    int severity, rank;
  } worst = {Severity(status), 0};
  struct {
    hm_status status;
    char text[HM_ERROR_TEXT_BYTES];
  } report = {status, ""};
  if (ranks->failure != HM_OK) return ranks->failure;
  if (ranks->table.count == 1) return ranks->failure = status;

  int error = MPI_Comm_rank(ranks->comm, &worst.rank);
  if (!error) error = MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_2INT, MPI_MAXLOC, ranks->comm);
  if (!error && !worst.severity) return HM_OK;

  (void)snprintf(report.text, sizeof report.text, "%s", hm_error_text());
  if (!error) error = MPI_Bcast(&report, sizeof report, MPI_BYTE, worst.rank, ranks->comm);
  if (error) return ranks->failure = hm_fail(HM_ERROR_DEVICE, "MPI failed with error %d in multigrid's set-up", error);
  return ranks->failure = hm_fail(report.status, "%s (on rank %d)", report.text, worst.rank);
}

static PetscErrorCode KeepMessage(PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED int line, PETSC_UNUSED const char *function,
                                  PETSC_UNUSED const char *file, PetscErrorCode error, PetscErrorType type,
                                  const char *message, void *context)
{
  hm_status *status = context;
  if (type != PETSC_ERROR_INITIAL || *status != HM_OK) return error;

  /* A neighbour's failure must not outrank its cause. */
  char text[HM_ERROR_TEXT_BYTES];
  (void)snprintf(text, sizeof text, "%s", message ? message : "PETSc failed");
  if (error == PETSC_ERR_GPU_RESOURCE) *status = HM_ERROR_DEVICE_MEMORY;
  else *status = strstr(text, "another rank") ? HM_ERROR_UNSUPPORTED : HM_ERROR_DEVICE;
  (void)hm_fail(*status, "%s", text);
  return error;
}

/* Returns the error of a PETSc call as a status. */
#define RETURN_STATUS_OF(call)                                                                                         \
  do {                                                                                                                 \
    hm_status caught = HM_OK;                                                                                          \
    PetscErrorCode error = PetscPushErrorHandler(KeepMessage, &caught);                                                \
    if (!error) error = (call);                                                                                        \
    if (PetscPopErrorHandler() || (error && caught == HM_OK)) return hm_fail(HM_ERROR_DEVICE, "PETSc failed");         \
    return caught;                                                                                                     \
  } while (0)

static PetscErrorCode AddUp(MPI_Comm comm, int64_t mine, int64_t *before, int64_t *all)
{
  PetscFunctionBegin;
  PetscCallMPI(MPI_Scan(&mine, before, 1, MPI_INT64_T, MPI_SUM, comm));
  PetscCallMPI(MPI_Allreduce(&mine, all, 1, MPI_INT64_T, MPI_SUM, comm));
  *before -= mine;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status Sum(hm_ranks *table, int64_t mine, int64_t *before, int64_t *all)
{
  HmRanks *ranks = (HmRanks *)table;
  HM_TRY(HmRanksShareStatus(ranks, HM_OK));
  RETURN_STATUS_OF(AddUp(ranks->comm, mine, before, all));
}

/* The ids can pass what a PetscInt holds, so no PetscLayout will do. */
static PetscErrorCode FindOwners(const HmRanks *ranks, int64_t owned, int32_t count, const int64_t *ids,
                                 PetscSFNode *owner)
{
  const int size = ranks->table.count;
  int64_t *first;
  PetscFunctionBegin;
  PetscCall(PetscCalloc1(size + 1, &first));
  PetscCallMPI(MPI_Allgather(&owned, 1, MPI_INT64_T, first + 1, 1, MPI_INT64_T, ranks->comm));
  for (int r = 0; r < size; r++) first[r + 1] += first[r];

  int r = 0;
  for (int32_t i = 0; i < count; i++) {
    if (ids[i] < first[r]) r = 0;
    while (ids[i] >= first[r + 1]) r++;
    owner[i] = (PetscSFNode){.rank = r, .index = (PetscInt)(ids[i] - first[r])};
  }
  PetscCall(PetscFree(first));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateHalo(const HmRanks *ranks, int32_t owned, int32_t count, const int64_t *ids,
                                 int32_t *received, hm_halo *halo)
{
  PetscInt roots = owned;
  PetscSFNode *owner;
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(count, &owner));
  PetscCall(FindOwners(ranks, owned, count, ids, owner));
  if (received) PetscCall(HmPlaceParcels(ranks->comm, count, owner, &roots));
  if (received) *received = (int32_t)roots;

  PetscCall(PetscSFCreate(ranks->comm, &halo->sf));
  PetscCall(PetscSFSetGraph(halo->sf, roots, count, NULL, PETSC_OWN_POINTER, owner, PETSC_OWN_POINTER));
  PetscCall(HmHaloSetUpSF(halo->sf));
  PetscCall(HmHaloCreate(halo->sf, &halo->halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static hm_status PlanOnHost(const HmRanks *ranks, int32_t owned, int32_t count, const int64_t *ids, int32_t *received,
                            hm_halo *halo)
{
  RETURN_STATUS_OF(CreateHalo(ranks, owned, count, ids, received, halo));
}

/* Without `received` the halo leads to the items themselves. */
static hm_status PlanParcels(hm_ranks *table, int32_t owned, int32_t count, const int64_t *ids, int32_t *received,
                             hm_halo **halo)
{
  HmRanks *ranks = (HmRanks *)table;
  int64_t *on_host = NULL;
  hm_status status = HM_HOST_NEW(count, &on_host);
  if (status == HM_OK) status = HM_HOST_NEW(1, halo);
  if (status == HM_OK) status = hm_download(on_host, ids, (size_t)count * sizeof *ids);

  status = HmRanksShareStatus(ranks, status);
  if (status == HM_OK) status = PlanOnHost(ranks, owned, count, on_host, received, *halo);
  free(on_host);
  return status;
}

static hm_status PlanCopies(hm_ranks *table, int32_t owned, int32_t count, const int64_t *ids, hm_halo **halo)
{
  return PlanParcels(table, owned, count, ids, NULL, halo);
}

static hm_status Move(hm_ranks *table, hm_halo *halo, hm_halo_move how, size_t item_bytes, const void *from, void *to)
{
  const HmMove move = {.direction = how == HM_FETCH ? HM_TO_LEAVES : HM_TO_ROOTS,
                       .join = how == HM_ADD_UP ? HM_ADD : HM_REPLACE,
                       .from = from,
                       .to = to,
                       .from_device = PETSC_TRUE,
                       .to_device = PETSC_TRUE,
                       .unit_bytes = item_bytes};
  HM_TRY(HmRanksShareStatus((HmRanks *)table, HM_OK));
  RETURN_STATUS_OF(HmHaloExchange(halo->halo, &move, PETSC_SUCCESS));
}

static void Destroy(hm_halo *halo)
{
  if (HmHaloDestroy(&halo->halo) || PetscSFDestroy(&halo->sf)) hm_report_later(HM_ERROR_DEVICE);
  free(halo);
}

PetscErrorCode HmRanksInitialize(MPI_Comm comm, HmRanks *ranks)
{
  PetscFunctionBegin;
  *ranks = (HmRanks){{1, Sum, PlanCopies, PlanParcels, Move, Destroy}, comm, HM_OK};
  PetscCallMPI(MPI_Comm_size(comm, &ranks->table.count));
  PetscFunctionReturn(PETSC_SUCCESS);
}
