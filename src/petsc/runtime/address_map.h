/* Our state for PETSc objects that have no field for it, looked up by the object's address. */
#pragma once

#include "petsc/compat/compat.h"

#include <petsc/private/hashmap.h>

PETSC_HASH_MAP(HmAddressMap, PetscInt64, void *, PetscHash_UInt64, PetscHashEqual, NULL)

static inline void *HmFind(PetscHmAddressMap map, uintptr_t address)
{
  void *found = NULL;
  return map && !PetscHmAddressMapGet(map, (PetscInt64)address, &found) ? found : NULL;
}

/* The map exists only while it holds something, so it needs no clean-up. NULL removes the entry. */
static inline PetscErrorCode HmRemember(PetscHmAddressMap *map, uintptr_t address, void *state)
{
  PetscInt size;
  PetscFunctionBegin;
  if (!*map) PetscCall(PetscHmAddressMapCreate(map));
  PetscCall(state ? PetscHmAddressMapSet(*map, (PetscInt64)address, state)
                  : PetscHmAddressMapDel(*map, (PetscInt64)address));
  PetscCall(PetscHmAddressMapGetSize(*map, &size));
  if (!size) PetscCall(PetscHmAddressMapDestroy(map));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The same for a number, where zero stands for no entry. This map stays until it is destroyed, so it suits one that is
   often empty. */
static inline uintptr_t HmFindNumber(PetscHmAddressMap map, uintptr_t address)
{
  return (uintptr_t)HmFind(map, address);
}

static inline PetscErrorCode HmRememberNumber(PetscHmAddressMap *map, uintptr_t address, uintptr_t number)
{
  PetscFunctionBegin;
  if (!*map) PetscCall(PetscHmAddressMapCreate(map));
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never used as a pointer
  if (number) PetscCall(PetscHmAddressMapSet(*map, (PetscInt64)address, (void *)number));
  else PetscCall(PetscHmAddressMapDel(*map, (PetscInt64)address));
  PetscFunctionReturn(PETSC_SUCCESS);
}
