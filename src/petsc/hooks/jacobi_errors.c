/* Replaces the reset of Jacobi, to lock its diagonals again after an error.

   Newer versions keep them read-locked except while they compute them, and the reset fails if it finds no lock. No
   function reaches them. Without this hook, KSPDestroy() would fail after the device had failed in that computation. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_pc.h"

static HmParentPC parent;
static PetscErrorCode (*parent_reset)(PC), (*parent_destroy)(PC);

static PetscErrorCode LockAgain(PC pc)
{
  const Vec *diagonals = pc->data; /* the plain one and its square root come first */
  PetscInt locks;
  PetscFunctionBegin;
  for (int i = 0; i < 2; i++) {
    if (!diagonals[i] || !HmVecOnDevice(diagonals[i])) continue;
    PetscCall(VecLockGet(diagonals[i], &locks));
    if (!locks) PetscCall(VecLockReadPush(diagonals[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LockAndCall(PC pc, PetscErrorCode (*method)(PC))
{
  const PetscErrorCode error = LockAgain(pc);
  return error ? error : method(pc);
}

static PetscErrorCode Reset(PC pc) { return LockAndCall(pc, parent_reset); }
static PetscErrorCode Destroy(PC pc) { return LockAndCall(pc, parent_destroy); }

static PetscErrorCode Create(PC pc)
{
  PetscFunctionBegin;
  PetscCall(parent.create(pc));
  parent_reset = pc->ops->reset;
  parent_destroy = pc->ops->destroy;
  pc->ops->reset = Reset;
  pc->ops->destroy = Destroy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmJacobiErrorsRegister(void)
{
  return HM_JACOBI_LOCKS_ITS_DIAGONALS ? HmWrapPC(PCJACOBI, Create, &parent) : PETSC_SUCCESS;
}
