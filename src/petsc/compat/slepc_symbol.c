#include "petsc/compat/slepc_symbol.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static int FindLibrary(struct dl_phdr_info *object, size_t size, void *path)
{
  const char *slash = strrchr(object->dlpi_name, '/');
  (void)size;
  if (!slash || strncmp(slash, "/libslepc", strlen("/libslepc")) != 0) return 0;

  *(const char **)path = object->dlpi_name;
  return 1;
}

/* Python loads its libraries out of sight of the rest of the process, so they have to be looked for. */
void *HmSlepcSymbol(const char name[])
{
  void *symbol = dlsym(RTLD_DEFAULT, name);
  const char *path;
  if (symbol || !dl_iterate_phdr(FindLibrary, (void *)&path)) return symbol;

  void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return NULL;
  symbol = dlsym(library, name);
  dlclose(library);
  return symbol;
}
