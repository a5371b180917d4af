/* Loading and registration. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/vec_hooks.h"
#include "petsc/hooks/wrap_pc.h"
#include "petsc/ksp/cg.h"
#include "petsc/ksp/gather.h"
#include "petsc/mat/type.h"
#include "petsc/plugin/autoload.h"
#include "petsc/plugin/early_start.h"
#include "petsc/plugin/report.h"
#include "petsc/plugin/roll_call.h"
#include "petsc/runtime/requests.h"
#include "petsc/slepc/module.h"
#include "petsc/vec/vec.h"

static PetscBool registered, report_at_end, all_ranks_report;

static PetscErrorCode Finalize(void)
{
  PetscFunctionBegin;
  registered = PETSC_FALSE;
  if (report_at_end) PetscCall(all_ranks_report ? HmReport(PETSC_COMM_WORLD, NULL) : HmReportAlone());
  HmResetCounters();
  HmAutoloadFinalize();
  PetscCall(HmRuntimeFinalize());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A PETSc with HIP has our vectors' names itself. */
static PetscErrorCode RegisterVectors(void)
{
  PetscFunctionBegin;
  PetscCall(VecInitializePackage());
  if (!HM_NATIVE_HIP) PetscCall(HmVecRegister());
  if (!HM_NATIVE_HIP) PetscCall(HmVecRetypingRegister());
  PetscCall(HmDMVecTypeRegister());
  PetscCall(HmKeptArraysRegister());
  if (!HmDeviceVectorsAreOurs()) PetscFunctionReturn(HmBlockJacobiErrorsRegister());

  PetscCall(HmScatterRegister());
  PetscCall(HmBlockJacobiRegister());
  PetscCall(HmGasmRegister());
  PetscCall(HmNestedSplitsRegister());
  PetscCall(HmTypeNamesRegister());
  PetscCall(HmBoundsRegister());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Register(void)
{
  PetscFunctionBegin;
  PetscCall(HmAutoloadDone());
  PetscCall(HmRuntimeInitialize());
  PetscCall(HmReadConversion());
  registered = PETSC_TRUE;

  PetscCall(RegisterVectors());
  PetscCall(HmMatRegister());
  PetscCall(HmMatHooksRegister());
  PetscCall(HmMultigridRegister());
  PetscCall(HmGamgRegister());
  PetscCall(HmGamgNativeRegister());
  PetscCall(HmGamgExportRegister());
  PetscCall(HmJacobiRegister());
  PetscCall(HmPointBlockRegister());
  PetscCall(HmCGRegister());
  PetscCall(HmGatherRegister());
  PetscCall(HmSolvesRegister()); /* after every KSP type */
#ifdef HM_HAS_SLEPC
  PetscCall(HmSlepcRegister());
#endif
  HmReadRequests();

  PetscCall(PetscOptionsGetBool(NULL, NULL, "-hipmat_view", &report_at_end, NULL));
  if (report_at_end) PetscCall(HmRollCall(PETSC_COMM_WORLD, &all_ranks_report));
  PetscCall(PetscRegisterFinalize(Finalize));
  PetscCall(HmStartEarlyIfWanted());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HipmatInitializePackage(void)
{
  char message[512];
  if (registered) return PETSC_SUCCESS;
  report_at_end = PETSC_FALSE;
  if (HmPetscMatches(message, sizeof message)) return Register();
  /* Not through PetscError(): even the MPI handle that it takes may have another form in this PETSc. */
  (void)fprintf(stderr, "hipmat: %s\n", message);
  return PETSC_ERR_LIB;
}

HIPMAT_EXTERN PetscErrorCode PetscDLLibraryRegister_hipmat(void);
PetscErrorCode PetscDLLibraryRegister_hipmat(void) { return HipmatInitializePackage(); }
