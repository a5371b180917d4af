/* Struct layouts differ between PETSc builds, so hipmat must not run inside any but its own.
   Only calls whose arguments are the same in every build are made here: no PetscInt, no MPI handle. */
#include "petsc/compat/compat.h"

#include <dlfcn.h>

/* Each of these adds members to PETSc's matrices and vectors, or takes over types that we would register. */
static const char *const gpu_packages[] = {"cuda", "hip", "sycl", "kokkos", "viennacl"};
enum { GPU_PACKAGES = sizeof gpu_packages / sizeof *gpu_packages };

typedef struct {
  int major, minor, is_complex, real_bytes, index_bytes, debug, has[GPU_PACKAGES];
} Identity;

/* A PetscBool has been one byte and four, so it gets room for either. */
typedef union {
  PetscBool value;
  int room;
} Flag;

static void Describe(const Identity *id, char *text, size_t size)
{
  const char *precision = "another";
  if (id->real_bytes == 8) precision = "double";
  if (id->real_bytes == 4) precision = "single";

  char packages[64] = "";
  for (int p = 0, used = 0; p < GPU_PACKAGES; p++)
    if (id->has[p]) used += snprintf(packages + used, sizeof packages - (size_t)used, ", with %s", gpu_packages[p]);

  (void)snprintf(text, size, "PETSc %d.%d (%s scalars, %s precision, %d-bit indices%s%s)", id->major, id->minor,
                 id->is_complex ? "complex" : "real", precision, 8 * id->index_bytes, id->debug ? ", debugging" : "",
                 packages);
}

static int BytesOf(const char *type_name)
{
  PetscDataType type;
  Flag found = {.room = 0};
  size_t bytes = 0;
  if (PetscDataTypeFromString(type_name, &type, &found.value) || !found.room) return 0;
  return PetscDataTypeGetSize(type, &bytes) ? 0 : (int)bytes;
}

static int RunsWith(const char *package)
{
  Flag has = {.room = 0};
  return !PetscHasExternalPackage(package, &has.value) && has.room;
}

static Identity Built(void)
{
  Identity id = {.major = PETSC_VERSION_MAJOR,
                 .minor = PETSC_VERSION_MINOR,
                 .is_complex = PetscDefined(USE_COMPLEX),
                 .real_bytes = sizeof(PetscReal),
                 .index_bytes = sizeof(PetscInt),
                 .debug = PetscDefined(USE_DEBUG) && !PetscDefined(HAVE_THREADSAFETY)};
  for (int p = 0; p < GPU_PACKAGES; p++) {
    char entry[16];
    (void)snprintf(entry, sizeof entry, ":%s:", gpu_packages[p]);
    id.has[p] = strstr(PETSC_HAVE_PACKAGES, entry) != NULL;
  }
  return id;
}

static Identity Running(void)
{
  Identity id = {.real_bytes = BytesOf("real"), .index_bytes = BytesOf("int")};
  char version[256] = "";
  Dl_info library;
  id.is_complex = BytesOf("scalar") > id.real_bytes;
  for (int p = 0; p < GPU_PACKAGES; p++) id.has[p] = RunsWith(gpu_packages[p]);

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
  const Identity running = Running(), ours = Built();
  char built_for[192], loaded_into[192];
  if (!memcmp(&ours, &running, sizeof ours)) return 1;
  Describe(&ours, built_for, sizeof built_for);
  Describe(&running, loaded_into, sizeof loaded_into);
  (void)snprintf(message, size,
                 "This hipmat was built for %s, but the program runs %s. Rebuild hipmat against that PETSc", built_for,
                 loaded_into);
  return 0;
}
