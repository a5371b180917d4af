#include "petsc/compat/gamg.h"

/* How GAMG's `subctx` begins for the type agg. */
typedef struct {
  PetscInt smoothing_steps, aggressive_levels;
#if PETSC_VERSION_GE(3, 20, 0)
  PetscInt passes;
  PetscBool squares_graph, by_degree;
#endif
} Private;

HmAggregation HmAggregationOf(const PC_GAMG *gamg)
{
  const Private *p = gamg->subctx;
#if PETSC_VERSION_GE(3, 20, 0)
  return (HmAggregation){p->smoothing_steps, p->aggressive_levels, p->squares_graph, p->passes, p->by_degree};
#else
  return (HmAggregation){p->smoothing_steps, p->aggressive_levels, PETSC_FALSE, 2, PETSC_TRUE};
#endif
}

static PetscErrorCode Set(PC pc, const Private *p)
{
  PetscFunctionBegin;
  PetscCall(PCGAMGSetNSmooths(pc, p->smoothing_steps));
  PetscCall(PCGAMGSetAggressiveLevels(pc, p->aggressive_levels));
#if PETSC_VERSION_GE(3, 20, 0)
  PetscCall(PCGAMGMISkSetAggressive(pc, p->passes));
  PetscCall(PCGAMGSetAggressiveSquareGraph(pc, p->squares_graph));
  PetscCall(PCGAMGMISkSetMinDegreeOrdering(pc, p->by_degree));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Probe(PC scratch, PetscBool flag, PetscBool *follows)
{
  Private probe = {0};
  PetscFunctionBegin;
  probe.smoothing_steps = 5;
  probe.aggressive_levels = 7;
#if PETSC_VERSION_GE(3, 20, 0)
  probe.passes = 3;
  probe.squares_graph = flag;
  probe.by_degree = flag ? PETSC_FALSE : PETSC_TRUE;
#endif
  PetscCall(Set(scratch, &probe));

  const HmAggregation read = HmAggregationOf(((PC_MG *)scratch->data)->innerctx);
  const bool newer_follow = read.passes == 3 && read.squares_graph == flag && read.by_degree != flag;
  if (read.smoothing_steps != 5 || read.aggressive_levels != 7 || (PETSC_VERSION_GE(3, 20, 0) && !newer_follow))
    *follows = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmAggregationIsKnown(PetscBool *known)
{
  PC scratch;
  PetscFunctionBegin;
  *known = PETSC_TRUE;
  PetscCall(PCCreate(PETSC_COMM_SELF, &scratch));
  PetscCall(PCSetType(scratch, PCGAMG));
  PetscCall(Probe(scratch, PETSC_FALSE, known));
  PetscCall(Probe(scratch, PETSC_TRUE, known));
  PetscCall(PCDestroy(&scratch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const char *HmGamgNewerChoice(PETSC_UNUSED const PC_GAMG *gamg)
{
#if PETSC_VERSION_GE(3, 21, 0)
  if (gamg->asm_hem_aggs) return "-pc_gamg_asm_hem_aggs";
  if (gamg->injection_index_size) return "-pc_gamg_injection_index";
#endif
#if PETSC_VERSION_GE(3, 26, 0)
  if (gamg->prolongator_filter > 0) return "-pc_gamg_prolongator_filter";
#endif
  return NULL;
}
