/* Replaces GAMG's PCGetInterpolations() and PCGetCoarseOperators(), so that the levels which they give are AIJ.

   PCHMG hands those to MatCreateMAIJ(), which takes any matrix's data for AIJ's and calls none of its ops. Without this
   hook, -pc_hmg_use_subspace_coarsening crashes. */
#include "petsc/hooks/wrap_pc.h"
#include "petsc/pc/level_host.h"

typedef PetscErrorCode (*Getter)(PC, PetscInt *, Mat *[]);

static HmParentPC parent;
static Getter get_interpolations, get_operators;

static PetscErrorCode Export(Getter get, PC pc, PetscInt *levels, Mat *matrices[])
{
  PetscFunctionBegin;
  PetscCall(get(pc, levels, matrices));
  for (PetscInt level = 0; level < *levels - 1; level++) PetscCall(HmLevelBecomeAIJ((*matrices)[level]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetInterpolations(PC pc, PetscInt *levels, Mat *P[])
{
  return Export(get_interpolations, pc, levels, P);
}
static PetscErrorCode GetOperators(PC pc, PetscInt *levels, Mat *A[]) { return Export(get_operators, pc, levels, A); }

static PetscErrorCode Create(PC pc)
{
  PetscFunctionBegin;
  PetscCall(parent.create(pc));
  PetscCall(PetscObjectQueryFunction((PetscObject)pc, "PCGetInterpolations_C", &get_interpolations));
  PetscCall(PetscObjectQueryFunction((PetscObject)pc, "PCGetCoarseOperators_C", &get_operators));
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCGetInterpolations_C", GetInterpolations));
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCGetCoarseOperators_C", GetOperators));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmGamgExportRegister(void) { return HmWrapPC(PCGAMG, Create, &parent); }
