#include "petsc/runtime/stack.h"

#include <dlfcn.h>
#include <petscksp.h>

typedef struct {
  const void *address;
  const char *symbol; /* NULL for a function that is not exported */
  enum { PROGRAM, PETSC, HIPMAT } owner;
} Place;

static const void *LibraryOf(const void *address)
{
  Dl_info found;
  return dladdr(address, &found) ? found.dli_fbase : NULL;
}

/* dladdr() walks a whole symbol table, so what it says of each address is kept. */
static const Place *Locate(const void *address)
{
  enum { KEPT = 509 };
  static Place kept[KEPT];
  static const void *petsc, *hipmat;
  Place *place = kept + (uintptr_t)address % KEPT;
  Dl_info found = {.dli_fbase = NULL};
  if (place->address == address) return place;

  if (!petsc) petsc = LibraryOf(PCSides[0]);
  if (!hipmat) hipmat = LibraryOf(kept);
  (void)dladdr(address, &found);
  *place = (Place){address, found.dli_sname, PROGRAM};
  if (found.dli_fbase == hipmat) place->owner = HIPMAT;
  if (found.dli_fbase == petsc) place->owner = PETSC;
  return place;
}

/* Fortran's callbacks are reached through functions that PETSc does not export. */
PetscBool HmIsProgramCode(const void *function)
{
  const Place *place = Locate(function);
  return place->owner == PETSC && place->symbol ? PETSC_FALSE : PETSC_TRUE;
}
