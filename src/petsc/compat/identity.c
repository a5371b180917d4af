/* Struct layouts differ between PETSc builds, so hipmat must not run inside any but its own.
   Only calls whose arguments are the same in every build are made here: no PetscInt, no MPI handle. */
#include "petsc/compat/compat.h"

#include <dlfcn.h>

typedef struct {
  int major, minor, is_complex, real_bytes, index_bytes, debug;
} Identity;

static void Describe(const Identity *id, char *text, size_t size)
{
  (void)snprintf(text, size, "PETSc %d.%d (%s scalars, %s precision, %d-bit indices%s)", id->major, id->minor,
                 id->is_complex ? "complex" : "real",
                 id->real_bytes == 8   ? "double"
                 : id->real_bytes == 4 ? "single"
                                       : "another",
                 8 * id->index_bytes, id->debug ? ", debugging" : "");
}

static int BytesOf(const char *type_name)
{
  PetscDataType type;
  PetscBool found = PETSC_FALSE;
  size_t bytes = 0;
  /* A PetscBool has been one byte and four, so it gets room for either. */
  union {
    PetscBool value;
    int room;
  } flag = {.room = 0};
  if (!PetscDataTypeFromString(type_name, &type, &flag.value)) found = flag.room ? PETSC_TRUE : PETSC_FALSE;
  return found && !PetscDataTypeGetSize(type, &bytes) ? (int)bytes : 0;
}

static Identity Running(void)
{
  Identity id = {.real_bytes = BytesOf("real"), .index_bytes = BytesOf("int")};
  char version[256] = "";
  Dl_info library;
  id.is_complex = BytesOf("scalar") > id.real_bytes;
  if (!PetscGetVersion(version, sizeof version)) {
    char *rest = version + strcspn(version, "0123456789");
    id.major = (int)strtol(rest, &rest, 10);
    id.minor = *rest ? (int)strtol(rest + 1, NULL, 10) : 0;
    /* A development version reports the release before it, and a build outside git reports none. */
    if (id.major != PETSC_VERSION_MAJOR && !PETSC_VERSION_RELEASE)
      id.major = PETSC_VERSION_MAJOR, id.minor = PETSC_VERSION_MINOR;
  }
  void *handle = dladdr((void *)PetscGetVersion, &library) ? dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  id.debug = handle ? dlsym(handle, "petscstack") != NULL : PetscDefined(USE_DEBUG);
  if (handle) dlclose(handle);
  return id;
}

int HmPetscMatches(char *message, size_t size)
{
  const Identity running = Running();
  const Identity ours = {PETSC_VERSION_MAJOR,       PETSC_VERSION_MINOR,
                         PetscDefined(USE_COMPLEX), sizeof(PetscReal),
                         sizeof(PetscInt),          PetscDefined(USE_DEBUG) && !PetscDefined(HAVE_THREADSAFETY)};
  char built_for[128], loaded_into[128];
  if (!memcmp(&ours, &running, sizeof ours)) return 1;
  Describe(&ours, built_for, sizeof built_for);
  Describe(&running, loaded_into, sizeof loaded_into);
  (void)snprintf(message, size,
                 "This hipmat was built for %s, but the program runs %s. Rebuild hipmat against that PETSc", built_for,
                 loaded_into);
  return 0;
}
