#include "petsc/comm/parcels.h"

PetscErrorCode HmPlaceParcels(MPI_Comm comm, PetscInt count, PetscSFNode parcel[], PetscInt *received)
{
  PetscInt *to_rank, *from_rank;
  PetscMPIInt ranks;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCall(PetscCalloc2(ranks, &to_rank, ranks, &from_rank));
  for (PetscInt p = 0; p < count; p++) parcel[p].index = to_rank[parcel[p].rank]++;
  PetscCallMPI(MPI_Alltoall(to_rank, 1, MPIU_INT, from_rank, 1, MPIU_INT, comm));

  *received = 0;
  for (int r = 0; r < ranks; r++) {
    const PetscInt sent = from_rank[r];
    from_rank[r] = *received;
    *received += sent;
  }
  PetscCallMPI(MPI_Alltoall(from_rank, 1, MPIU_INT, to_rank, 1, MPIU_INT, comm));

  for (PetscInt p = 0; p < count; p++) parcel[p].index += to_rank[parcel[p].rank];
  PetscCall(PetscFree2(to_rank, from_rank));
  PetscFunctionReturn(PETSC_SUCCESS);
}
