#include "petsc/runtime/runtime.h"

#include "device/warm_up.h"
#include "host/workers.h"
#include "petsc/runtime/iterations.h"
#include "petsc/runtime/placement.h"
#include "petsc/runtime/tuning.h"

#include <petsctime.h>

PetscLogEvent HM_Upload, HM_Download, HM_SetUp, HM_Halo;

static struct {
  PetscInt select, wavefront, seed;
  PetscBool pool, start_early, true_times, measure_energy, has_energy;
  int local_rank;
  double start_joules;
  PetscLogDouble start_time;
} runtime;

static PetscErrorCode RaiseUnseenWrite(PetscObject object, const char *function, const char *file, int line)
{
  char what[256] = "a vector or matrix";
  const char *restore = "VecRestoreArray() or MatSeqAIJRestoreArray()";
  if (object) {
    const PetscBool is_vec = object->classid == VEC_CLASSID ? PETSC_TRUE : PETSC_FALSE;
    const PetscInt rows = is_vec ? ((Vec)object)->map->n : ((Mat)object)->rmap->n;
    restore = is_vec ? "VecRestoreArray()" : "MatSeqAIJRestoreArray()";
    (void)snprintf(what, sizeof what, "%s \"%s\" (type %s, local size %" PetscInt_FMT ")", object->class_name,
                   object->name ? object->name : "unnamed", object->type_name, rows);
  }
  return PetscError(PETSC_COMM_SELF, line, function, file, PETSC_ERR_ARG_CORRUPT, PETSC_ERROR_INITIAL,
                    "hipmat: -hipmat_check found an unseen write to %s. %s. The likely cause is a write through a "
                    "pointer that was kept after %s or its kin, or through an array that was got for reading",
                    what, hm_error_text(), restore);
}

PetscErrorCode HmRaise(hm_status status, const char *function, const char *file, int line)
{
  return HmRaiseFor(NULL, status, function, file, line);
}

PetscErrorCode HmRaiseFor(PetscObject object, hm_status status, const char *function, const char *file, int line)
{
  static const PetscErrorCode codes[] = {[HM_ERROR_DEVICE] = PETSC_ERR_GPU,
                                         [HM_ERROR_DEVICE_MEMORY] = PETSC_ERR_GPU_RESOURCE,
                                         [HM_ERROR_HOST_MEMORY] = PETSC_ERR_MEM,
                                         [HM_ERROR_TOO_LARGE] = PETSC_ERR_INT_OVERFLOW,
                                         [HM_ERROR_UNSUPPORTED] = PETSC_ERR_SUP};
  if (status == HM_OK) return PETSC_SUCCESS;
  if (status == HM_ERROR_COPIES_DIFFER) return RaiseUnseenWrite(object, function, file, line);
  return PetscError(PETSC_COMM_SELF, line, function, file, codes[status], PETSC_ERROR_INITIAL, "hipmat: %s",
                    hm_error_text());
}

PetscErrorCode HmOtherRankFailed(void)
{
  SETERRQ(PETSC_COMM_SELF, PETSC_ERR_GPU, "hipmat: a device operation failed on another rank");
}

PetscErrorCode HmShareError(MPI_Comm comm, PetscErrorCode error)
{
  int failed = error != PETSC_SUCCESS;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, comm));
  return error || !failed ? error : HmOtherRankFailed();
}

static PetscErrorCode ReadOptions(void)
{
  PetscBool check = PETSC_FALSE;
  PetscInt threads;
  PetscFunctionBegin;
  PetscCall(HmSpareCores(&threads));
  threads = PetscMin(threads, HM_MOST_DEFAULT_THREADS);
  runtime.select = PETSC_DECIDE;
  runtime.wavefront = 64;
  runtime.pool = runtime.start_early = PETSC_TRUE;
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "hipmat options", "Sys");
  if (!HM_NATIVE)
    PetscCall(PetscOptionsInt("-device_select", "The GPU to use, or -1 to go by the rank on the node", NULL,
                              runtime.select, &runtime.select, NULL));
  PetscCall(PetscOptionsInt("-hipmat_emu_wavefront", "Lanes in the emulator's wavefront: 32 or 64", NULL,
                            runtime.wavefront, &runtime.wavefront, NULL));
  PetscCall(PetscOptionsInt("-hipmat_emu_seed", "Seed of the order in which the emulator runs blocks", NULL,
                            runtime.seed, &runtime.seed, NULL));
  PetscCall(
      PetscOptionsBool("-hipmat_pool", "Keep freed device memory for reuse", NULL, runtime.pool, &runtime.pool, NULL));
  PetscCall(
      PetscOptionsInt("-hipmat_threads", "Host threads for set-up and large copies", NULL, threads, &threads, NULL));
  PetscCall(PetscOptionsBool("-hipmat_start_early", "Start the GPU beside the program, once it is known to be wanted",
                             NULL, runtime.start_early, &runtime.start_early, NULL));
  PetscCall(PetscOptionsName("-hipmat_view", "Report the device, its counters and the host fallbacks at the end",
                             "HipmatView", &runtime.measure_energy));
  PetscCall(PetscOptionsBool("-hipmat_check", "Compare the device's copies with the host's before each use", NULL,
                             check, &check, NULL));
  PetscCall(HmTuningSetFromOptions(PetscOptionsObject));
  PetscOptionsEnd();
  hm_buffer_set_checking(check);
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-log_view_gpu_time", &runtime.true_times, NULL));
  PetscCheck(runtime.wavefront == 32 || runtime.wavefront == 64, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "-hipmat_emu_wavefront %" PetscInt_FMT " is not legal: use 32 or 64", runtime.wavefront);
  PetscCheck(threads >= 1 && threads <= HM_MOST_WORKERS, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "-hipmat_threads %" PetscInt_FMT " is not legal: use 1 to %d", threads, HM_MOST_WORKERS);
  hm_set_workers((int)threads);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmRuntimeInitialize(void)
{
  PetscClassId class_id;
  PetscFunctionBegin;
  PetscCall(ReadOptions());
  PetscCall(HmLocalRank(&runtime.local_rank));
  PetscCall(PetscClassIdRegister("hipmat", &class_id));
  PetscCall(PetscLogEventRegister("HipmatUpload", class_id, &HM_Upload));
  PetscCall(PetscLogEventRegister("HipmatDownload", class_id, &HM_Download));
  PetscCall(PetscLogEventRegister("HipmatSetUp", class_id, &HM_SetUp));
  PetscCall(PetscLogEventRegister("HipmatHalo", class_id, &HM_Halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmRuntimeFinalize(void)
{
  PetscFunctionBegin;
  memset(&runtime, 0, sizeof runtime);
  hm_set_workers(1);
  hm_warm_up_end();
  HmCall(hm_device_stop());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Start(void)
{
  hm_device_config config = {
      .emulated_wavefront = (int)runtime.wavefront, .emulated_seed = (unsigned)runtime.seed, .pool = runtime.pool};
  int count;
  PetscFunctionBegin;
  hm_warm_up_end();
  HmCall(hm_device_count(&count));
  PetscCheck(runtime.select >= PETSC_DECIDE && runtime.select < count, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "-device_select %" PetscInt_FMT " is not legal: use 0 to %d, or -1 to go by the rank on the node",
             runtime.select, count - 1);
  config.ordinal = runtime.select == PETSC_DECIDE ? runtime.local_rank % count : (int)runtime.select;
  if (HM_NATIVE) PetscCall(HmNativeStart(&config.ordinal));
  HmCall(hm_device_start(&config));
  if (HM_BACKEND_EMU && runtime.local_rank == 0)
    (void)fputs("hipmat: this build emulates a GPU on the CPU; it checks results and is not for speed\n", stderr);
  PetscCall(PetscInfo(NULL, "hipmat uses device %d of %d: %s\n", config.ordinal, count, hm_device()->name));
  runtime.has_energy = runtime.measure_energy && hm_energy_joules(&runtime.start_joules) ? PETSC_TRUE : PETSC_FALSE;
  PetscCall(PetscTime(&runtime.start_time));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmUseDevice(void)
{
  PetscFunctionBegin;
  if (PetscUnlikely(!hm_device())) PetscCall(Start());
  if (HM_NATIVE) HmCall(hm_adopt_stream(HmNativeStream()));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmWarmUpDevice(void)
{
  const int place = runtime.select < 0 ? runtime.local_rank : (int)runtime.select;
  PetscFunctionBegin;
  if (HM_NATIVE || !runtime.start_early || hm_device()) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscInfo(NULL, "hipmat starts the GPU early\n"));
  hm_warm_up_begin(place);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmCountUsableDevices(int *count)
{
  PetscFunctionBegin;
  hm_warm_up_end();
  HmCall(hm_device_count(count));
  if (runtime.select != PETSC_DECIDE) *count = 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmChooseDevice(int place) { runtime.local_rank = place; }

PetscErrorCode HmOperationDone(PetscLogDouble flops)
{
  PetscFunctionBegin;
  (void)HmIsIterating();
  if (runtime.true_times) HmCall(hm_synchronize());
  PetscCall(HmLogDeviceFlops(PetscMax(flops, 0)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool HmEnergy(double *joules, double *seconds)
{
  PetscLogDouble now;
  if (!runtime.has_energy || !hm_energy_joules(joules) || PetscTime(&now)) return PETSC_FALSE;
  *joules -= runtime.start_joules;
  *seconds = now - runtime.start_time;
  return PETSC_TRUE;
}
