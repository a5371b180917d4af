/* Replaces the set-up of ILU when the shift type is nonzero, so that our matrices pose as AIJ in it.

   PETSc takes a matrix of any other name for a block matrix, and no option stops that. Without this hook it would
   silently change the shift type to inblocks, which gives another preconditioner. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_pc.h"
#include "petsc/mat/factor.h"
#include "petsc/mat/parent.h"

static HmParentPC parent;

static PetscErrorCode SetUp(PC pc)
{
  MatFactorShiftType shift;
  MatSolverType solver;
  PetscFunctionBegin;
  PetscCall(PCFactorGetShiftType(pc, &shift));
  if (shift != MAT_SHIFT_NONZERO || !HmMatIsOurs(pc->pmat)) PetscFunctionReturn(parent.setup(pc));

  /* PETSc will look for the solver under the posed name, where ours is neither the default nor registered. */
  PetscCall(PCFactorGetMatSolverType(pc, &solver));
  if (!solver && !HmMatIsParallel(pc->pmat)) PetscCall(PCFactorSetMatSolverType(pc, MATSOLVERHIPSPARSE));
  PetscCall(HmFactorRegister(MATSEQAIJ));

  PetscCall(HM_POSING(pc->pmat, parent.setup(pc)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc) { return HmCreateWrappedPC(pc, SetUp, &parent); }
PetscErrorCode HmILUShiftRegister(void) { return HmWrapPC(PCILU, Create, &parent); }
