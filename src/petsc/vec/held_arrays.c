#include "petsc/vec/held_arrays.h"

#include "petsc/runtime/address_map.h"
#include "petsc/vec/aliases.h"
#include "petsc/vec/state.h"
#include "petsc/vec/type.h"

static PetscHmAddressMap counts; /* by v->data */

static uintptr_t Count(Vec v) { return HmFindNumber(counts, (uintptr_t)v->data); }

/* PETSc tells a vector of VecRestoreArrayRead() only if it is not "native". */
static PetscErrorCode SetCount(Vec v, uintptr_t count)
{
  v->petscnative = count ? PETSC_FALSE : PETSC_TRUE;
  return HmRememberNumber(&counts, (uintptr_t)v->data, count);
}

static PetscErrorCode GetArray(Vec v, PetscScalar **array)
{
  *array = ((HmVecHeader *)v->data)->array;
  return SetCount(v, Count(v) + 1);
}

static PetscErrorCode RestoreArray(Vec v, PETSC_UNUSED PetscScalar **array)
{
  const uintptr_t count = Count(v);
  return count ? SetCount(v, count - 1) : PETSC_SUCCESS;
}

static PetscErrorCode GetArrayRead(Vec v, const PetscScalar **array) { return GetArray(v, (PetscScalar **)array); }
static PetscErrorCode RestoreArrayRead(Vec v, PETSC_UNUSED const PetscScalar **array) { return RestoreArray(v, NULL); }

void HmStartCountingArrays(Vec v)
{
  v->ops->getarray = GetArray;
  v->ops->restorearray = RestoreArray;
  v->ops->getarrayread = GetArrayRead;
  v->ops->restorearrayread = RestoreArrayRead;
}

static bool Counts(Vec v) { return v->ops->getarray == GetArray; }

PetscErrorCode HmCountMoreArrays(Vec v, int count)
{
  return count && Counts(v) ? SetCount(v, Count(v) + (uintptr_t)count) : PETSC_SUCCESS;
}

PetscBool HmHostArrayIsOut(Vec v) { return Count(v) ? PETSC_TRUE : PETSC_FALSE; }

PetscBool HmHostArrayMayBeSeen(Vec v)
{
  const HmVecHeader *header = v->data;
  Vec local;
  if (!Counts(v) || Count(v) || header->array != header->array_allocated || HmVecLocalForm(v, &local))
    return PETSC_TRUE;

  const int own_forms = local ? 2 : 1;
  return HmCountAliases(header->array, (size_t)v->map->n * sizeof(PetscScalar)) > own_forms ? PETSC_TRUE : PETSC_FALSE;
}

PetscErrorCode HmHoldCountedArrays(Vec v)
{
  PetscScalar *array;
  PetscFunctionBegin;
  for (uintptr_t count = Count(v); count; count--) PetscCall(HmVecGetHostArray(v, HM_READ_WRITE, &array));
  PetscCall(HmForgetCountedArrays(v->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmForgetCountedArrays(const void *data)
{
  return counts ? HmRememberNumber(&counts, (uintptr_t)data, 0) : PETSC_SUCCESS;
}

PetscErrorCode HmForgetAllCountedArrays(void) { return PetscHmAddressMapDestroy(&counts); }
