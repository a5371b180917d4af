/* Replaces: the ops that give out and take back a ghosted host vector's array, by ones that also count.
   Why: a ghosted vector can only be made on the host, and PETSc does not record that its array is out.
   Without it: an array that is out when the vector becomes ours does not follow the vector. Other vectors are spared
   the cost, since PETSc frees their array in a change of type and no program can rely on it. */
#include "petsc/hooks/ghost_arrays.h"

#include "petsc/runtime/address_map.h"
#include "petsc/vec/aliases.h"
#include "petsc/vec/vec.h"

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

static void StartCounting(Vec v)
{
  v->ops->getarray = GetArray;
  v->ops->restorearray = RestoreArray;
  v->ops->getarrayread = GetArrayRead;
  v->ops->restorearrayread = RestoreArrayRead;
}

/* PETSc restores the array as soon as it has made the local form on it. */
static PetscErrorCode FirstRestore(Vec v, PETSC_UNUSED PetscScalar **array)
{
  Vec local;
  PetscFunctionBegin;
  v->ops->restorearray = NULL;
  PetscCall(HmVecLocalForm(v, &local));
  if (!local) PetscFunctionReturn(PETSC_SUCCESS);

  StartCounting(v);
  StartCounting(local);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmCountArraysIfGhosted(Vec v) { v->ops->restorearray = FirstRestore; }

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
