#include "petsc/plugin/autoload.h"

#include <dlfcn.h>

/* A program's own use of one of these overrides ours, so both are set where that is possible. */
static const char *const loader_options[] = {"-dll_prepend", "-dll_append"};
static const char *own_path; /* NULL if PETSc's loader brought the library in */
static char *added_to_environment;

/* Until HmAutoloadDone(), a child process inherits this, and fails if it runs another PETSc. */
static void AskThroughEnvironment(void)
{
  const char *options = getenv("PETSC_OPTIONS");
  char *extended;
  if (!options) options = "";
  if (strstr(options, "libhipmat")) return;

  const char *option = loader_options[strstr(options, loader_options[0]) != NULL];
  if (asprintf(&extended, "%s %s \"%s\"", options, option, own_path) < 0) return;
  added_to_environment = strdup(extended + strlen(options));
  setenv("PETSC_OPTIONS", extended, 1);
  free(extended);
}

static bool StartedByLauncher(void)
{
  static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK",    "PMI_ID",        "PMIX_RANK",
                                      "SLURM_PROCID",         "PALS_RANKID", "FLUX_TASK_RANK"};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(names); i++)
    if (getenv(names[i])) return true;
  return false;
}

/* MPI is not up yet, so nothing can be registered, but options may be set. PETSc's loader is collective and not every
   rank need be linked with us, so among ranks the request goes in the environment, which PETSc takes from the first. */
__attribute__((constructor)) static void AskToBeLoaded(void)
{
  const bool petsc_has_begun = PetscGlobalRank >= 0;
  Dl_info self;
  if (petsc_has_begun || !dladdr((void *)AskToBeLoaded, &self) || !strstr(self.dli_fname, "libhipmat")) return;

  own_path = self.dli_fname;
  if (StartedByLauncher() || PetscOptionsSetValue(NULL, loader_options[0], own_path) ||
      PetscOptionsSetValue(NULL, loader_options[1], own_path))
    AskThroughEnvironment();
}

static void RestoreEnvironment(void)
{
  const char *options = getenv("PETSC_OPTIONS");
  const char *added = options ? strstr(options, added_to_environment) : NULL;
  char *rest;
  if (!added || asprintf(&rest, "%.*s%s", (int)(added - options), options, added + strlen(added_to_environment)) < 0)
    return;

  if (*rest) setenv("PETSC_OPTIONS", rest, 1);
  else unsetenv("PETSC_OPTIONS");
  free(rest);
}

PetscErrorCode HmAutoloadDone(void)
{
  PetscFunctionBegin;
  if (added_to_environment) RestoreEnvironment();
  free(added_to_environment);
  added_to_environment = NULL;

  for (size_t i = 0; own_path && i < PETSC_STATIC_ARRAY_LENGTH(loader_options); i++) {
    const char *value;
    PetscBool set;
    PetscCall(PetscOptionsFindPair(NULL, NULL, loader_options[i], &value, &set));
    if (set && value && !strcmp(value, own_path)) PetscCall(PetscOptionsClearValue(NULL, loader_options[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc destroys its options after this, so only the environment can reach its next start. There is none if it is about
   to end MPI. */
void HmAutoloadFinalize(void)
{
  if (own_path && !PetscBeganMPI) AskThroughEnvironment();
}
