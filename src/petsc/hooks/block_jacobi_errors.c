/* Replaces: the applications of block Jacobi, passed on, where the device vectors are PETSc's own.
   Why: a rank's only block solves on vectors that share the arrays of the caller's, and an error leaves them shared.
   Without it: a program that survives the error, as the solving ranks of hipgather do, frees those arrays twice. */
#include "petsc/hooks/wrap_pc.h"

#define METHODS "HipmatBlockMethods"
typedef PetscErrorCode (*Application)(PC, Vec, Vec);
typedef struct {
  Application plain, transposed;
} Methods;

static HmParentPC parent;

static bool SharesArrays(Vec local, Vec v) { return local && local != v && local->data == v->data; }

static PetscErrorCode ApplyAndReturnVectors(PC pc, PetscBool transposed, Vec x, Vec y)
{
  const Methods *methods;
  PetscInt count;
  KSP *solvers;
  Vec local_x, local_y;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)pc, METHODS, &methods));
  const PetscErrorCode error = (transposed ? methods->transposed : methods->plain)(pc, x, y);
  if (!error) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PCBJacobiGetSubKSP(pc, &count, NULL, &solvers));
  if (count != 1) PetscFunctionReturn(error);
  PetscCall(KSPGetRhs(solvers[0], &local_x));
  PetscCall(KSPGetSolution(solvers[0], &local_y));
  if (SharesArrays(local_x, x)) PetscCall(VecRestoreLocalVectorRead(x, local_x));
  if (SharesArrays(local_y, y)) PetscCall(VecRestoreLocalVector(y, local_y));
  PetscFunctionReturn(error);
}

static PetscErrorCode Apply(PC pc, Vec x, Vec y) { return ApplyAndReturnVectors(pc, PETSC_FALSE, x, y); }
static PetscErrorCode ApplyTranspose(PC pc, Vec x, Vec y) { return ApplyAndReturnVectors(pc, PETSC_TRUE, x, y); }

static PetscErrorCode SetUp(PC pc)
{
  Methods *methods;
  PetscFunctionBegin;
  PetscCall(parent.setup(pc));
  if (pc->ops->apply == Apply || !HmMatIsOurs(pc->pmat)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscNew(&methods));
  PetscCall(HmAttach((PetscObject)pc, METHODS, methods, NULL));
  methods->plain = pc->ops->apply;
  pc->ops->apply = Apply;

  /* With a block on several ranks there is no transposed application, or one that an earlier set-up left. */
  if (pc->ops->applytranspose == ApplyTranspose) pc->ops->applytranspose = NULL;
  methods->transposed = pc->ops->applytranspose;
  if (methods->transposed) pc->ops->applytranspose = ApplyTranspose;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc) { return HmCreateWrappedPC(pc, SetUp, &parent); }
PetscErrorCode HmBlockJacobiErrorsRegister(void) { return HmWrapPC(PCBJACOBI, Create, &parent); }
