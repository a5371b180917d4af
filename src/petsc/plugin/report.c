#include "petsc/plugin/report.h"

#include "host/workers.h"
#include "petsc/ksp/team.h"
#include "petsc/runtime/counters.h"
#include "petsc/runtime/iterations.h"
#include "petsc/runtime/requests.h"
#include "petsc/runtime/runtime.h"

#define Print(...) PetscCall(viewer ? PetscViewerASCIIPrintf(viewer, __VA_ARGS__) : PetscPrintf(comm, __VA_ARGS__))

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is MPI's
static void MergeHostUses(void *from, void *into, int *count, PETSC_UNUSED MPI_Datatype *type)
{
  for (int i = 0; i < *count; i++)
    for (int t = 0; t < ((HmHostUses *)from)[i].count; t++)
      HmAddHostUse((HmHostUses *)into + i, ((HmHostUses *)from)[i].use + t);
}

static PetscErrorCode ReportHostUses(MPI_Comm comm, PetscViewer viewer)
{
  HmHostUses all = *HmAllHostUses();
  MPI_Datatype type;
  MPI_Op merge;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Type_contiguous(sizeof all, MPI_BYTE, &type));
  PetscCallMPI(MPI_Type_commit(&type));
  PetscCallMPI(MPI_Op_create(MergeHostUses, 0, &merge));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &all, 1, type, merge, comm));
  PetscCallMPI(MPI_Op_free(&merge));
  PetscCallMPI(MPI_Type_free(&type));

  for (const HmHostUse *t = all.use; t < all.use + all.count; t++) {
    Print("%s %s: %lld calls, %lld bytes%s%s\n", t->kind == HM_COUNT_FALLBACK ? "fallback in" : "host read by",
          t->operation, (long long)t->calls, (long long)t->bytes, *t->remedy ? "; " : "", t->remedy);
    if (t->calls_in_iterations)
      Print("  of these in iterations: %lld calls, %lld bytes\n", (long long)t->calls_in_iterations,
            (long long)t->bytes_in_iterations);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReportIterations(MPI_Comm comm, PetscViewer viewer, const PetscInt64 counts[])
{
  PetscInt64 one_vector_each = HmIterations()->bytes_of_vectors;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &one_vector_each, 1, MPIU_INT64, MPI_SUM, comm));
  if (one_vector_each)
    Print("vectors moved per iteration: %.3f\n", (double)counts[HM_COUNT_ITERATION_BYTES] / (double)one_vector_each);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReportUnusedDevice(MPI_Comm comm, PetscViewer viewer, const PetscInt64 counts[])
{
  const bool matrices = counts[HM_COUNT_MULT] || counts[HM_COUNT_MULT_TRANSPOSE] || counts[HM_COUNT_VALUE_UPLOAD] ||
                        counts[HM_COUNT_SOLVE] || counts[HM_COUNT_PRODUCT] || counts[HM_COUNT_COO];
  const bool nothing = !matrices && !counts[HM_COUNT_LAUNCH];
  const char *finding = nothing ? "nothing ran on the device" : "some solves ran on the host";
  PetscFunctionBegin;
  if (HmConversionType() && nothing)
    Print("%s: -hipmat_convert found no AIJ operator, or nothing multiplied with one\n", finding);
  if (HmConversionType()) PetscFunctionReturn(PETSC_SUCCESS);

  if (counts[HM_COUNT_HOST_AIJ_SOLVE])
    Print("%s: the operator was a host AIJ matrix, which -hipmat_convert sellhip converts\n", finding);
  else if (nothing)
    Print("%s: if the program multiplies with host AIJ matrices, -hipmat_convert sellhip converts them\n", finding);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ranks that share a device all read the same counter, so only the first of them counts it. */
static PetscErrorCode ReportEnergy(MPI_Comm comm, PetscViewer viewer)
{
  double joules = 0, seconds = 1;
  const PetscBool known = HmEnergy(&joules, &seconds);
  MPI_Comm node, device;
  PetscMPIInt place;
  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_split(node, known ? hm_device()->ordinal + 1 : 0, 0, &device));
  PetscCallMPI(MPI_Comm_rank(device, &place));
  PetscCallMPI(MPI_Comm_free(&device));
  PetscCallMPI(MPI_Comm_free(&node));

  const double counts = known && !place, mine[3] = {counts, counts * joules, counts * joules / seconds};
  double total[3];
  PetscCallMPI(MPI_Allreduce(mine, total, 3, MPI_DOUBLE, MPI_SUM, comm));
  if (total[0] > 0) Print("energy: %.1f J\nmean power: %.1f W\n", total[1], total[2]);
  else Print("energy: not available\n");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReportSharing(MPI_Comm comm, PetscViewer viewer)
{
  PetscMPIInt ranks;
  PetscFunctionBegin;
  PetscCall(HmMostRanksOnOneGPU(comm, &ranks));
  if (ranks > 1)
    Print("shared GPU: %d ranks take turns on one; -ksp_type hipgather, without -mat_type and -vec_type, solves on one "
          "rank per GPU\n",
          ranks);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmReport(MPI_Comm comm, PetscViewer viewer)
{
  PetscInt64 counts[HM_COUNTERS];
  PetscFunctionBegin;
  for (int c = 0; c < HM_COUNTERS; c++) counts[c] = HmCounterValue((HmCounter)c);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, counts, HM_COUNTERS, MPIU_INT64, MPI_SUM, comm));

  Print("backend: %s\n", hm_backend_name());
  Print("device: %s\n", hm_device() ? hm_device()->name : "not used");
  Print("host threads on rank 0: %d\n", hm_workers());
  for (int c = 0; c < HM_COUNTERS; c++) Print("%s: %lld\n", HmCounterNames[c], (long long)counts[c]);
  PetscCall(ReportIterations(comm, viewer, counts));
  PetscCall(ReportEnergy(comm, viewer));
  PetscCall(ReportSharing(comm, viewer));
  PetscCall(ReportUnusedDevice(comm, viewer, counts));
  PetscCall(ReportHostUses(comm, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmReportAlone(void)
{
  PetscFunctionBegin;
  PetscCall(PetscPrintf(PETSC_COMM_SELF, "report of rank %d alone: not every rank loaded hipmat with -hipmat_view\n",
                        PetscGlobalRank));
  PetscCall(HmReport(PETSC_COMM_SELF, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
