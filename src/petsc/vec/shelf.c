/* PETSc changes a vector's type by destroying its contents and calling the new constructor. Our vectors keep their
   parent's name, so it does that for every VecSetType(v, VECHIP), and it would cost a host vector its ghosts. Those
   vectors therefore only put their contents aside, for our constructor to take back. */
#include "petsc/vec/vec_impl.h"

#define SHELF "HipmatShelf"

static struct {
  PetscObjectId id;
  PetscObjectState state;
  PetscBool copy_to_come;
} last_shelved;

static PetscErrorCode MoveContents(Vec from, Vec to)
{
  PetscFunctionBegin;
  to->data = from->data;
  *to->ops = *from->ops;
  to->stash = from->stash;
  to->bstash = from->bstash;
  from->data = NULL;
  PetscCall(PetscObjectChangeTypeName((PetscObject)to, ((PetscObject)from)->type_name));
  PetscCall(HmVecMoveState(from, to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The shelf is a vector, so that it frees contents that nobody comes for. */
PetscErrorCode HmVecShelve(Vec v)
{
  Vec shelf;
  PetscFunctionBegin;
  PetscCall(VecCreate(PetscObjectComm((PetscObject)v), &shelf));
  PetscCall(PetscLayoutReference(v->map, &shelf->map));
  PetscCall(MoveContents(v, shelf));
  PetscCall(PetscObjectCompose((PetscObject)v, SHELF, (PetscObject)shelf));
  PetscCall(VecDestroy(&shelf));
  last_shelved.id = ((PetscObject)v)->id;
  last_shelved.state = ((PetscObject)v)->state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecClearShelf(Vec v, PetscBool *was_ours)
{
  Vec shelf;
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)v, SHELF, (PetscObject *)&shelf));
  *was_ours = shelf && last_shelved.id == ((PetscObject)v)->id && HmVecIsOurs(shelf) ? PETSC_TRUE : PETSC_FALSE;
  PetscCall(PetscObjectCompose((PetscObject)v, SHELF, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmVecUnshelve(Vec v, VecType parent, PetscBool *recovered)
{
  const char *const last_name = ((PetscObject)v)->type_name; /* which newer versions have cleared */
  Vec shelf;
  PetscFunctionBegin;
  *recovered = PETSC_FALSE;
  PetscCall(PetscObjectQuery((PetscObject)v, SHELF, (PetscObject *)&shelf));
  if (!shelf) PetscFunctionReturn(PETSC_SUCCESS);
  const char *const name = ((PetscObject)shelf)->type_name;
  /* With another state or name, the vector has been something else in between. */
  if (last_shelved.id == ((PetscObject)v)->id && last_shelved.state == ((PetscObject)v)->state &&
      (!last_name || !strcmp(last_name, name)) && (!parent || !strcmp(parent, name))) {
    PetscCall(MoveContents(shelf, v));
    shelf->ops->destroy = NULL;
    last_shelved.copy_to_come = !HM_SET_TYPE_DROPS_ENTRIES && v->map->n ? PETSC_TRUE : PETSC_FALSE;
    *recovered = PETSC_TRUE;
  }
  PetscCall(PetscObjectCompose((PetscObject)v, SHELF, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The copy comes only to ranks with entries. It must not leave their state ahead of the others', or only some would
   take a norm from their cache. */
PetscBool HmVecDeclinesCopy(Vec v)
{
  if (!last_shelved.copy_to_come || last_shelved.id != ((PetscObject)v)->id) return PETSC_FALSE;
  last_shelved.copy_to_come = PETSC_FALSE;
  ((PetscObject)v)->state--;
  return PETSC_TRUE;
}
