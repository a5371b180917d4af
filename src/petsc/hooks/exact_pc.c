/* Replaces the set-ups of the preconditioners cp and tfs, and the prolongation of GAMG's classical type, so that our
   matrices pose as AIJ in them.

   They only read the host's arrays, but test for the exact names. Without this hook they refuse our types. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/wrap_pc.h"
#include "petsc/mat/adopt.h"
#include "petsc/mat/parent.h"

#include <petsc/private/pcgamgimpl.h>

static HmParentPC cp, tfs, gamg;
static __typeof__(((PC_GAMG *)NULL)->ops->prolongator) classical;

static PetscErrorCode SetUpCP(PC pc) { return HM_POSING(pc->pmat, cp.setup(pc)); }
static PetscErrorCode SetUpTFS(PC pc) { return HM_POSING(pc->pmat, tfs.setup(pc)); }

static PetscErrorCode Prolongate(HM_PROLONGATOR_PARAMETERS)
{
  PetscFunctionBegin;
  PetscCall(HM_POSING(A, classical(HM_PROLONGATOR_ARGUMENTS)));
  if (*P && HmMatIsOurs(A)) PetscCall(HmMatAdoptLike(*P, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpGAMG(PC pc)
{
  PC_GAMG *method = ((PC_MG *)pc->data)->innerctx;
  const bool is_classical = method->gamg_type_name && !strcmp(method->gamg_type_name, PCGAMGCLASSICAL);

  if (is_classical && HmMatIsOurs(pc->pmat) && method->ops->prolongator != Prolongate) {
    classical = method->ops->prolongator;
    method->ops->prolongator = Prolongate;
  }
  return gamg.setup(pc);
}

static PetscErrorCode CreateCP(PC pc) { return HmCreateWrappedPC(pc, SetUpCP, &cp); }
static PetscErrorCode CreateTFS(PC pc) { return HmCreateWrappedPC(pc, SetUpTFS, &tfs); }
static PetscErrorCode CreateGAMG(PC pc) { return HmCreateWrappedPC(pc, SetUpGAMG, &gamg); }

PetscErrorCode HmExactPCRegister(void)
{
  PetscFunctionBegin;
  PetscCall(HmWrapPC(PCCP, CreateCP, &cp));
  PetscCall(HmWrapPC(PCGAMG, CreateGAMG, &gamg));
  if (!PetscDefined(USE_COMPLEX)) PetscCall(HmWrapPC(PCTFS, CreateTFS, &tfs)); /* PETSc has it for real numbers only */
  PetscFunctionReturn(PETSC_SUCCESS);
}
