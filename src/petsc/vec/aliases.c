#include "petsc/vec/aliases.h"

#include "petsc/runtime/address_map.h"

#include <stdlib.h>

/* A list without gaps is quick to search; the map leads from a header to its place in the list, plus one. PETSc's
   allocator is not used, since these functions are called from inside it. */
static struct {
  const HmVecHeader **list;
  size_t count, capacity;
  PetscHmAddressMap places;
} headers;

static PetscErrorCode SetPlace(const HmVecHeader *header, size_t place)
{
  headers.list[place] = header;
  return HmRememberNumber(&headers.places, (uintptr_t)header, place + 1);
}

PetscErrorCode HmAliasesAdd(const HmVecHeader *header)
{
  PetscFunctionBegin;
  if (HmFindNumber(headers.places, (uintptr_t)header)) PetscFunctionReturn(PETSC_SUCCESS);

  if (headers.count == headers.capacity) {
    const size_t capacity = 2 * headers.capacity + 16;
    void *list = realloc((void *)headers.list, capacity * sizeof(void *));
    PetscCheck(list, PETSC_COMM_SELF, PETSC_ERR_MEM, "hipmat: Out of host memory for a list of %zu vectors", capacity);
    headers.list = list;
    headers.capacity = capacity;
  }
  PetscCall(SetPlace(header, headers.count++));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmAliasesRemove(const HmVecHeader *header)
{
  const size_t place = HmFindNumber(headers.places, (uintptr_t)header);
  PetscFunctionBegin;
  if (!place) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(SetPlace(headers.list[--headers.count], place - 1));
  PetscCall(HmRememberNumber(&headers.places, (uintptr_t)header, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmAliasesClear(void)
{
  free((void *)headers.list);
  headers.list = NULL;
  headers.count = headers.capacity = 0;
  return PetscHmAddressMapDestroy(&headers.places);
}

int HmCountAliases(const void *array, size_t bytes)
{
  int count = 0;
  for (size_t i = 0; i < headers.count; i++) {
    const HmVecHeader *header = headers.list[i];
    count += (uintptr_t)header->array - (uintptr_t)array < bytes ||
             (uintptr_t)header->unplacedarray - (uintptr_t)array < bytes;
  }
  return count;
}
