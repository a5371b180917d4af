/* Loading and registration. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_pc.h"
#include "petsc/ksp/gather.h"
#include "petsc/mat/type.h"
#include "petsc/plugin/report.h"

#include <dlfcn.h>

static PetscBool registered, report_at_end;

static PetscErrorCode Finalize(void)
{
  PetscFunctionBegin;
  registered = PETSC_FALSE;
  if (report_at_end) PetscCall(HmReport(PETSC_COMM_WORLD, NULL));
  HmResetCounters();
  PetscCall(HmRuntimeFinalize());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A DM takes the matrix type from -mat_type but not the vector type from -vec_type, which would leave a program
   with a DM copying every vector for every multiply. */
static PetscErrorCode ExtendVecTypeToDMs(void)
{
  char type[32] = "";
  PetscBool set;
  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(NULL, NULL, "-dm_vec_type", &set));
  if (!set) PetscCall(PetscOptionsGetString(NULL, NULL, "-vec_type", type, sizeof type, NULL));
  if (strcmp(type, VECHIP) != 0 && strcmp(type, VECSEQHIP) != 0 && strcmp(type, VECMPIHIP) != 0)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscOptionsSetValue(NULL, "-dm_vec_type", VECHIP));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-dm_vec_type", &set)); /* or -options_left would name it */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Register(void)
{
  PetscFunctionBegin;
  PetscCall(HmRuntimeInitialize());
  registered = PETSC_TRUE;
  PetscCall(HmVecRegister());
  PetscCall(HmMatRegister());
  PetscCall(HmMatHooksRegister());
  PetscCall(HmMultigridRegister());
  PetscCall(HmPointBlockRegister());
  PetscCall(HmBlockJacobiRegister());
  PetscCall(HmGatherRegister());
  PetscCall(ExtendVecTypeToDMs());
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-hipmat_view", &report_at_end, NULL));
  PetscCall(PetscRegisterFinalize(Finalize));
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

/* For a program that was linked with the library, or preloads it. MPI is not up yet, so nothing can be registered;
   instead PetscInitialize() is told to load this file. */
__attribute__((constructor)) static void AskToBeLoaded(void)
{
  const char *options = getenv("PETSC_OPTIONS");
  Dl_info self;
  char *extended;
  if (!options) options = "";
  if (!dladdr((void *)AskToBeLoaded, &self) || !strstr(self.dli_fname, "libhipmat") || strstr(options, "libhipmat"))
    return;
  if (asprintf(&extended, "%s -dll_%s \"%s\"", options, strstr(options, "-dll_prepend") ? "append" : "prepend",
               self.dli_fname) < 0)
    return;
  setenv("PETSC_OPTIONS", extended, 1);
  free(extended);
}
