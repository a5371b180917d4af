#include "petsc/vec/host_array.h"

#include "petsc/vec/state.h"

static HmArrayClaim claim;

void HmVecSetArrayClaim(HmArrayClaim new_claim) { claim = new_claim; }

/* Also for VecGetArrayWrite(), since hypre and others read what they asked only to write. */
static PetscErrorCode GetArray(Vec v, PetscScalar **array) { return HmVecGetHostArray(v, HM_READ_WRITE, array); }
static PetscErrorCode GetArrayRead(Vec v, const PetscScalar **array) { return HmVecGetHostArray(v, HM_READ, array); }

static PetscErrorCode RestoreArray(Vec v, PETSC_UNUSED PetscScalar **array)
{
  return HmVecRestoreHostArray(v, HM_READ_WRITE);
}

static PetscErrorCode RestoreArrayRead(Vec v, PETSC_UNUSED const PetscScalar **array)
{
  return HmVecRestoreHostArray(v, HM_READ);
}

/* Given a device pointer, a PETSc without a GPU fails in PetscSF and goes wrong in hypre. */
static PetscErrorCode GetWithType(Vec v, hm_access access, PetscScalar **array, PetscMemType *type)
{
  if (type) *type = PETSC_MEMTYPE_HOST;
  if (!claim || !claim(v, array)) return HmVecGetHostArray(v, access, array);
  *array = (PetscScalar *)array;
  return PETSC_SUCCESS;
}

static PetscErrorCode RestoreWithType(Vec v, hm_access access, const PetscScalar *const *array)
{
  const bool claimed = array && (const void *)*array == (const void *)array;
  return claimed ? PETSC_SUCCESS : HmVecRestoreHostArray(v, access);
}

static PetscErrorCode GetArrayAndMemType(Vec v, PetscScalar **array, PetscMemType *type)
{
  return GetWithType(v, HM_READ_WRITE, array, type);
}

static PetscErrorCode GetArrayReadAndMemType(Vec v, const PetscScalar **array, PetscMemType *type)
{
  return GetWithType(v, HM_READ, (PetscScalar **)array, type);
}

static PetscErrorCode RestoreArrayAndMemType(Vec v, PetscScalar **array)
{
  return RestoreWithType(v, HM_READ_WRITE, (const PetscScalar *const *)array);
}

static PetscErrorCode RestoreArrayReadAndMemType(Vec v, const PetscScalar **array)
{
  return RestoreWithType(v, HM_READ, array);
}

static PetscErrorCode CheckNotAttached(Vec v)
{
  PetscCheck(!HmVecStateOf(v)->view.attached, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "A sub-vector or local vector cannot be given another array");
  return PETSC_SUCCESS;
}

/* The vector's own entries stay where they are. A ghosted vector's two forms each get a storage on the array, which
   need have no room for the ghosts as long as the local form is not used. */
static PetscErrorCode PlaceArray(Vec v, const PetscScalar *array)
{
  const HmVecState *state = HmVecStateOf(v);
  HmView view = {.storage = NULL};
  PetscFunctionBegin;
  PetscCall(CheckNotAttached(v));
  /* As on the host, a vector that has never had entries of its own may go from one array to the next. */
  PetscCheck(!state->unplaced.storage || !state->unplaced.storage->buffer.sides, PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONGSTATE, "This vector already has a placed array: call VecResetArray() first");

  PetscCall(HmStorageCreate(v->map->n, array, NULL, &view.storage));
  PetscCall(HmVecPlaceView(v, view));
  if (state->local_form) PetscCall(VecPlaceArray(state->local_form, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ResetArray(Vec v)
{
  const HmVecState *state = HmVecStateOf(v);
  PetscFunctionBegin;
  PetscCall(CheckNotAttached(v));
  PetscCall(HmVecResetView(v));
  if (state->local_form) PetscCall(VecResetArray(state->local_form));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* VecSetType() passes NULL for a vector that had no array. */
static PetscErrorCode ReplaceArray(Vec v, const PetscScalar *array)
{
  HmView view = {.storage = NULL};
  PetscFunctionBegin;
  PetscCall(CheckNotAttached(v));
  PetscCall(HmStorageCreate(v->map->n, array, (PetscScalar *)array, &view.storage));
  PetscCall(HmVecReplaceView(v, view));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmVecSetHostArrayOps(struct _VecOps *ops)
{
  ops->getarray = ops->getarraywrite = GetArray;
  ops->restorearray = ops->restorearraywrite = RestoreArray;
  ops->getarrayread = GetArrayRead;
  ops->restorearrayread = RestoreArrayRead;

  ops->getarrayandmemtype = GetArrayAndMemType;
  ops->restorearrayandmemtype = RestoreArrayAndMemType;
  ops->getarrayreadandmemtype = GetArrayReadAndMemType;
  ops->restorearrayreadandmemtype = RestoreArrayReadAndMemType;

  ops->placearray = PlaceArray;
  ops->resetarray = ResetArray;
  ops->replacearray = ReplaceArray;
}
