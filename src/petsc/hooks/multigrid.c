/* Replaces the set-up of PCMG, so that the transfers between grids take the type of an operator of ours.

   A DM makes its interpolations as host AIJ or MAIJ matrices, and has no option for their type. Without this hook every
   transfer would take both vectors through the host. The set-up itself multiplies with them, so while it runs the
   coarse DMDAs' way of making an interpolation is replaced too. */
#include "petsc/hooks/maij.h"
#include "petsc/hooks/wrap_pc.h"
#include "petsc/mat/adopt.h"

#include <petsc/private/dmimpl.h>
#include <petscdmda.h>

#define MODEL "hipmat_transfer_model"

static HmParentPC parent;
static PetscErrorCode (*grid_interpolation)(DM, DM, Mat *, Vec *);

static PetscErrorCode UseDevice(Mat transfer, Mat model)
{
  PetscFunctionBegin;
  if (!transfer || HmMatIsOurs(transfer)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMaijUseDevice(transfer, model));
  PetscCall(HmMatAdoptLike(transfer, model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateInterpolation(DM coarse, DM fine, Mat *transfer, Vec *scale)
{
  Mat *model;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)coarse, MODEL, &model));
  PetscCall(grid_interpolation(coarse, fine, transfer, NULL));
  if (model) PetscCall(UseDevice(*transfer, *model));
  if (scale) PetscCall(DMCreateInterpolationScale(coarse, fine, *transfer, scale));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Other DMs, and a DMDA whose method somebody has replaced, may scale in another way. */
static PetscErrorCode Coarsened(DM fine, DM coarse, PETSC_UNUSED void *context)
{
  PetscFunctionBegin;
  if (coarse->ops->createinterpolation != grid_interpolation) PetscFunctionReturn(PETSC_SUCCESS);

  coarse->ops->createinterpolation = CreateInterpolation;
  PetscCall(HmShareAttachment((PetscObject)fine, MODEL, (PetscObject)coarse));
  PetscCall(DMCoarsenHookAdd(coarse, Coarsened, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LearnGridInterpolation(void)
{
  DM sample;
  PetscFunctionBegin;
  PetscCall(DMDACreate(PETSC_COMM_SELF, &sample));
  grid_interpolation = sample->ops->createinterpolation;
  PetscCall(DMDestroy(&sample));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DropModel(void *model) { return MatDestroy(model); }

/* PETSc will not compose a DM with a matrix that is composed with that DM. */
static PetscErrorCode AttachModel(DM dm, Mat A)
{
  Mat *model;
  PetscFunctionBegin;
  PetscCall(PetscNew(&model));
  PetscCall(PetscObjectReference((PetscObject)A));
  *model = A;
  PetscCall(HmAttach((PetscObject)dm, MODEL, model, DropModel));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpWatchingGrids(PC pc)
{
  DM finest = pc->dm;
  PetscFunctionBegin;
  if (!grid_interpolation) PetscCall(LearnGridInterpolation());
  PetscCall(DMCoarsenHookAdd(finest, Coarsened, NULL, NULL));
  PetscCall(AttachModel(finest, pc->pmat));
  const PetscErrorCode error = parent.setup(pc);

  for (DM dm = finest; dm; dm = dm->coarseMesh) {
    if (dm->ops->createinterpolation == CreateInterpolation) dm->ops->createinterpolation = grid_interpolation;
    PetscCall(PetscObjectCompose((PetscObject)dm, MODEL, NULL));
    PetscCall(DMCoarsenHookRemove(dm, Coarsened, NULL, NULL));
  }
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(PC pc)
{
  PetscInt levels;
  PetscFunctionBegin;
  if (!HmMatIsOurs(pc->pmat)) PetscFunctionReturn(parent.setup(pc));
  PetscCall(pc->dm && !pc->setupcalled ? SetUpWatchingGrids(pc) : parent.setup(pc));

  PetscCall(PCMGGetLevels(pc, &levels));
  for (PetscInt level = 1; level < levels; level++) {
    Mat transfer[2];
    PetscCall(PCMGGetInterpolation(pc, level, transfer));
    PetscCall(PCMGGetRestriction(pc, level, transfer + 1));
    for (int i = 0; i < 2; i++) PetscCall(UseDevice(transfer[i], pc->pmat));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc) { return HmCreateWrappedPC(pc, SetUp, &parent); }
PetscErrorCode HmMultigridRegister(void) { return HmWrapPC(PCMG, Create, &parent); }
