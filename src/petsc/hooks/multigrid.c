/* Replaces the set-up of PCMG, so that the transfers between grids take the type of an operator of ours.

   A DM makes its interpolations as host AIJ or MAIJ matrices, and has no option for their type. Without this hook every
   transfer would take both vectors through the host. */
#include "petsc/hooks/maij.h"
#include "petsc/hooks/wrap_pc.h"
#include "petsc/mat/adopt.h"

static HmParentPC parent;

static PetscErrorCode SetUp(PC pc)
{
  PetscInt levels;
  PetscFunctionBegin;
  PetscCall(parent.setup(pc));
  if (!HmMatIsOurs(pc->pmat)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PCMGGetLevels(pc, &levels));
  for (PetscInt level = 1; level < levels; level++) {
    Mat transfer[2];
    PetscCall(PCMGGetInterpolation(pc, level, transfer));
    PetscCall(PCMGGetRestriction(pc, level, transfer + 1));
    for (int i = 0; i < 2; i++) {
      if (!transfer[i] || HmMatIsOurs(transfer[i])) continue;
      PetscCall(HmMaijUseDevice(transfer[i], pc->pmat));
      PetscCall(HmMatAdoptLike(transfer[i], pc->pmat));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc) { return HmCreateWrappedPC(pc, SetUp, &parent); }
PetscErrorCode HmMultigridRegister(void) { return HmWrapPC(PCMG, Create, &parent); }
