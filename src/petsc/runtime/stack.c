#include "petsc/runtime/stack.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <petscksp.h>

enum { DEPTH = 20 };

typedef enum { PROGRAM, PETSC, SLEPC, HIPMAT } Owner;
typedef struct {
  const void *address;
  const char *symbol; /* NULL for a function that is not exported */
  Owner owner;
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
  if (found.dli_fname && strstr(found.dli_fname, "libslepc")) place->owner = SLEPC;
  if (found.dli_fname && strstr(found.dli_fname, "libhipmat")) place->owner = HIPMAT;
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

PetscBool HmIsForeignCode(const void *function)
{
  const Owner owner = Locate(function)->owner;
  return owner == PETSC || owner == HIPMAT ? PETSC_FALSE : PETSC_TRUE;
}

const char *HmFunctionAt(const void *address)
{
  const char *symbol = Locate(address)->symbol;
  return symbol ? symbol : "";
}

/* A sanitizer puts a frame of its own on top. */
static int FirstOfOurs(void *const frames[], int depth)
{
  int i = 0;
  while (i < depth && Locate(frames[i])->owner != HIPMAT) i++;
  return i;
}

static bool IsTelling(const char *symbol)
{
  return symbol && symbol[0] >= 'A' && symbol[0] <= 'Z' && !strchr(symbol, '_') && !strstr(symbol, "GetArray");
}

HmCaller HmFindCaller(void)
{
  HmCaller caller = {.name = "the application"};
  void *frames[DEPTH];
  const int depth = backtrace(frames, DEPTH);
  bool only_hipmat = true;

  for (int i = FirstOfOurs(frames, depth); i < depth; i++) {
    const Place place = *Locate(frames[i]);
    if (place.owner == PROGRAM) caller.in_program = PETSC_TRUE;
    if (!IsTelling(place.symbol)) {
      only_hipmat = only_hipmat && place.owner == HIPMAT;
      continue;
    }

    const Owner above = only_hipmat && i + 1 < depth ? Locate(frames[i + 1])->owner : PETSC;
    caller.name = place.symbol;
    caller.at_once = only_hipmat ? PETSC_TRUE : PETSC_FALSE;
    caller.called_by_program = above == PROGRAM ? PETSC_TRUE : PETSC_FALSE;
    caller.called_from_outside = above == PROGRAM || above == SLEPC ? PETSC_TRUE : PETSC_FALSE;
    break;
  }
  return caller;
}

PetscBool HmProgramIsWithin(int calls)
{
  void *frames[DEPTH];
  const int depth = backtrace(frames, DEPTH);
  for (int i = FirstOfOurs(frames, depth); i < depth && calls >= 0; i++) {
    const Owner owner = Locate(frames[i])->owner;
    if (owner == PROGRAM) return PETSC_TRUE;
    if (owner != HIPMAT) calls--;
  }
  return PETSC_FALSE;
}
