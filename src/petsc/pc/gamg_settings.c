#include "petsc/pc/gamg_settings.h"

#include "petsc/compat/gamg.h"
#include "petsc/mat/settings.h"

#include <ctype.h>

/* Below this the host builds a level sooner than the device has made its hundred or so launches and waits. */
enum { DEFAULT_HOST_LIMIT = 20000 };

/* `value` says whether the second of the two words is chosen. */
static PetscErrorCode ReadEither(HmOptionItems PetscOptionsObject, const char option[], const char help[],
                                 const char first[], const char second[], PetscBool *value)
{
  char given[32];
  PetscBool set;
  PetscFunctionBegin;
  PetscCall(PetscOptionsString(option, help, NULL, *value ? second : first, given, sizeof given, &set));
  if (!set) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCheck(!strcasecmp(given, first) || !strcasecmp(given, second), PetscOptionsObject->comm,
             PETSC_ERR_ARG_OUTOFRANGE, "-%s%s %s is not legal: use %s or %s",
             PetscOptionsObject->prefix ? PetscOptionsObject->prefix : "", option + 1, given, first, second);
  *value = strcasecmp(given, second) ? PETSC_FALSE : PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadOptions(PC pc, const char prefix[], HmGamgOptions *o)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PetscFunctionBegin;
  PetscOptionsBegin(comm, prefix, "hipmat options for GAMG", "PC");
  PetscCall(ReadEither(PetscOptionsObject, "-hipmat_gamg_setup", "Who builds the levels: device or host", "device",
                       "host", &o->on_host));
  PetscCall(PetscOptionsInt("-hipmat_gamg_host_limit", "Nonzeros below which PETSc builds the remaining levels", NULL,
                            o->host_limit, &o->host_limit, NULL));
  PetscCall(ReadEither(PetscOptionsObject, "-hipmat_gamg_precision", "Storage of the levels: full or single", "full",
                       "single", &o->single));
  PetscOptionsEnd();

  PetscCheck(o->host_limit >= 0, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-%shipmat_gamg_host_limit %" PetscInt_FMT " is not legal: use 0 or more", prefix ? prefix : "",
             o->host_limit);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmGamgReadOptions(PC pc, HmGamgOptions *options)
{
  PetscFunctionBegin;
  *options = (HmGamgOptions){.host_limit = DEFAULT_HOST_LIMIT};
  PetscCall(ReadOptions(pc, NULL, options));
  if (((PetscObject)pc)->prefix) PetscCall(ReadOptions(pc, ((PetscObject)pc)->prefix, options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* These reach objects that only PETSc's set-up makes: the coarsener, the graph, and the prolongators as AIJ. */
static PetscBool IsForHostObjects(const char option[])
{
  static const char *const starts[] = {"mat_coarsen_", "pc_gamg_mat_coarsen_", "pc_gamg_agg_view_"};
  static const char of_prolongator[] = "pc_gamg_prolongator_";
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(starts); i++)
    if (!strncasecmp(option, starts[i], strlen(starts[i]))) return PETSC_TRUE;

  const size_t length = sizeof of_prolongator - 1;
  return !strncasecmp(option, of_prolongator, length) && isdigit(option[length]) ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode FindOptionForHostObjects(PC pc, char obstacle[], size_t size)
{
  const char *prefix = ((PetscObject)pc)->prefix ? ((PetscObject)pc)->prefix : "";
  const size_t length = strlen(prefix);
  char *all, *rest;
  PetscFunctionBegin;
  PetscCall(PetscOptionsGetAll(((PetscObject)pc)->options, &all));
  for (const char *word = strtok_r(all, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
    const bool prefixed = word[0] == '-' && !strncasecmp(word + 1, prefix, length);
    if ((prefixed && IsForHostObjects(word + 1 + length)) || !strcasecmp(word, "-mat_filter_graph_view"))
      PetscCall(PetscStrncpy(obstacle, word, size));
  }
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmGamgFindObstacle(PC pc, char obstacle[], size_t size)
{
  const PC_GAMG *gamg = HmGamgOf(pc);
  const char *found = HmGamgNewerChoice(gamg);
  PetscBool congruent, known;
  PetscFunctionBegin;
  if (strcmp(gamg->gamg_type_name, PCGAMGAGG) != 0)
    PetscFunctionReturn(PetscSNPrintf(obstacle, size, "-pc_gamg_type %s", gamg->gamg_type_name));

  PetscCall(MatHasCongruentLayouts(pc->pmat, &congruent));
  PetscCall(HmAggregationIsKnown(&known));
  if (gamg->use_aggs_in_asm) found = "-pc_gamg_asm_use_agg";
  if (!congruent) found = "rows and columns divided differently";
  if (!known) found = "a PETSc whose settings hipmat cannot read";
  PetscCall(PetscStrncpy(obstacle, found ? found : "", size));
  PetscCall(FindOptionForHostObjects(pc, obstacle, size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmGamgGetLevelSettings(PC pc, Mat A, PetscInt modes, HmCoarseningSettings *settings)
{
  const PC_GAMG *gamg = HmGamgOf(pc);
  const HmAggregation aggregation = HmAggregationOf(gamg);
  const bool aggressive = gamg->current_level < aggregation.aggressive_levels;
  PetscFunctionBegin;
  *settings =
      (HmCoarseningSettings){.amg = {.threshold = (double)gamg->threshold[gamg->current_level],
                                     .distance = aggressive && aggregation.squares_graph ? 2 : 1,
                                     .passes = aggressive && !aggregation.squares_graph ? (int)aggregation.passes : 1,
                                     .by_degree = aggregation.by_degree,
                                     .modes = (int)modes},
                             .smoothing_steps = aggregation.smoothing_steps,
                             .least = gamg->emin,
                             .largest = gamg->emax};
  PetscCall(HmSettingsGetFormat(A, HM_DIAGONAL, &settings->amg.format));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool HmGamgReducesRanks(PC pc, PetscInt rows, PetscMPIInt active_ranks, PetscBool is_last)
{
  const PC_GAMG *gamg = HmGamgOf(pc);
  if (active_ranks == 1) return PETSC_FALSE;
  if (gamg->level_reduction_factors[gamg->current_level] > 0) return PETSC_TRUE;
  if (is_last && !gamg->use_parallel_coarse_grid_solver) return PETSC_TRUE;
  return (double)rows / (double)gamg->min_eq_proc + 0.5 < active_ranks ? PETSC_TRUE : PETSC_FALSE;
}
