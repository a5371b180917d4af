/* The one choice between PETSc's communication and ours. A PETSc with our device has a PetscSF that packs on it and
   can hand device buffers to MPI; any other gets staged.c. */
#include "petsc/comm/halo.h"

#include "petsc/comm/staged.h"

struct HmHalo {
  PetscSF sf;
  HmStaged *staged; /* NULL where the PetscSF does the work */
  MPI_Datatype unit;
  size_t unit_bytes;
  HmMove begun;   /* as it was given to the PetscSF */
  char *stand_in; /* the arrays of a rank that has failed */
};

PetscErrorCode HmHaloSetUpSF(PetscSF sf)
{
  PetscFunctionBegin;
  PetscCall(HM_NATIVE ? PetscSFSetFromOptions(sf) : PetscSFSetType(sf, PETSCSFBASIC));
  PetscCall(PetscSFSetUp(sf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmHaloCreate(PetscSF sf, HmHalo **halo)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(halo));
  (*halo)->sf = sf;
  (*halo)->unit = MPIU_SCALAR;
  (*halo)->unit_bytes = sizeof(PetscScalar);
  if (!HM_NATIVE) PetscCall(HmStagedCreate(sf, &(*halo)->staged));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A unit is made of scalars where it can be, so that the PetscSF can join it. */
static PetscErrorCode SetUnit(HmHalo *halo, size_t bytes)
{
  PetscFunctionBegin;
  if (bytes == halo->unit_bytes) PetscFunctionReturn(PETSC_SUCCESS);
  if (halo->unit != MPIU_SCALAR) PetscCallMPI(MPI_Type_free(&halo->unit));
  halo->unit = MPIU_SCALAR;
  halo->unit_bytes = bytes;
  if (bytes == sizeof(PetscScalar)) PetscFunctionReturn(PETSC_SUCCESS);

  if (bytes % sizeof(PetscScalar)) PetscCallMPI(MPI_Type_contiguous((int)bytes, MPI_BYTE, &halo->unit));
  else PetscCallMPI(MPI_Type_contiguous((int)(bytes / sizeof(PetscScalar)), MPIU_SCALAR, &halo->unit));
  PetscCallMPI(MPI_Type_commit(&halo->unit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmHaloDestroy(HmHalo **halo)
{
  PetscFunctionBegin;
  if (!*halo) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmStagedDestroy(&(*halo)->staged));
  PetscCall(SetUnit(*halo, sizeof(PetscScalar)));
  PetscCall(PetscFree(*halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool HmHaloHasLocalPart(const HmHalo *halo)
{
  return halo->staged ? HmStagedHasLocalPart(halo->staged) : PETSC_TRUE;
}

PetscErrorCode HmHaloCovers(HmHalo *halo, HmDirection direction, PetscInt units, PetscBool *covers)
{
  *covers = PETSC_FALSE;
  return halo->staged ? HmStagedCovers(halo->staged, direction, units, covers) : PETSC_SUCCESS;
}

static MPI_Op OperationOf(hm_join join)
{
  switch (join) {
  case HM_REPLACE: return MPI_REPLACE;
  case HM_KEEP_LARGER: return MPIU_MAX;
  case HM_KEEP_SMALLER: return MPIU_MIN;
  default: return MPIU_SUM;
  }
}

/* A PetscSF has no empty message, so a rank that has failed takes part with host arrays that are full of NaN. */
static PetscErrorCode StandIn(HmHalo *halo, HmMove *move)
{
  PetscInt roots, first_leaf, last_leaf;
  PetscFunctionBegin;
  PetscCall(PetscSFGetGraph(halo->sf, &roots, NULL, NULL, NULL));
  PetscCall(PetscSFGetLeafRange(halo->sf, &first_leaf, &last_leaf));
  const size_t bytes = (size_t)PetscMax(roots, last_leaf + 1) * move->unit_bytes;
  PetscCall(PetscMalloc(2 * bytes + 1, &halo->stand_in));
  memset(halo->stand_in, 0xff, 2 * bytes);

  move->from = halo->stand_in;
  move->to = halo->stand_in + bytes;
  move->from_device = move->to_device = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BeginNative(HmHalo *halo, PetscErrorCode error)
{
  HmMove *move = &halo->begun;
  PetscFunctionBegin;
  if (error) PetscCall(StandIn(halo, move));

  const PetscMemType from = move->from_device ? HM_NATIVE_MEMTYPE : PETSC_MEMTYPE_HOST;
  const PetscMemType to = move->to_device ? HM_NATIVE_MEMTYPE : PETSC_MEMTYPE_HOST;
  MPI_Op operation = OperationOf(move->join);
  if (move->direction == HM_TO_LEAVES)
    PetscCall(PetscSFBcastWithMemTypeBegin(halo->sf, halo->unit, from, move->from, to, move->to, operation));
  else PetscCall(PetscSFReduceWithMemTypeBegin(halo->sf, halo->unit, from, move->from, to, move->to, operation));
  PetscFunctionReturn(error);
}

static PetscErrorCode EndNative(HmHalo *halo, PetscErrorCode error)
{
  const HmMove *move = &halo->begun;
  MPI_Op operation = OperationOf(move->join);
  PetscFunctionBegin;
  if (move->direction == HM_TO_LEAVES)
    PetscCall(PetscSFBcastEnd(halo->sf, halo->unit, move->from, move->to, operation));
  else PetscCall(PetscSFReduceEnd(halo->sf, halo->unit, move->from, move->to, operation));
  PetscCall(PetscFree(halo->stand_in));
  PetscFunctionReturn(error);
}

static HmMove WithUnit(const HmMove *move)
{
  HmMove complete = *move;
  if (!complete.unit_bytes) complete.unit_bytes = sizeof(PetscScalar);
  return complete;
}

PetscErrorCode HmHaloBegin(HmHalo *halo, const HmMove *move, PetscErrorCode error)
{
  PetscFunctionBegin;
  halo->begun = WithUnit(move);
  PetscCall(SetUnit(halo, halo->begun.unit_bytes));
  PetscFunctionReturn(halo->staged ? HmStagedPack(halo->staged, &halo->begun, error) : BeginNative(halo, error));
}

PetscErrorCode HmHaloSend(HmHalo *halo, PetscErrorCode error)
{
  return halo->staged ? HmStagedSend(halo->staged, &halo->begun, halo->unit, error) : error;
}

PetscErrorCode HmHaloEnd(HmHalo *halo, const HmMove *move, PetscErrorCode error)
{
  const HmMove complete = WithUnit(move);
  if (!halo->staged) return EndNative(halo, error);
  return HmStagedUnpack(halo->staged, &complete, halo->unit, HmHaloSend(halo, error));
}

PetscErrorCode HmHaloExchange(HmHalo *halo, const HmMove *move, PetscErrorCode error)
{
  return HmHaloEnd(halo, move, HmHaloBegin(halo, move, error));
}
