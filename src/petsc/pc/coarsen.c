#include "petsc/pc/coarsen.h"

#include "petsc/pc/eigenvalues.h"
#include "petsc/pc/level_type.h"
#include "petsc/runtime/counters.h"

/* PETSc's damping of the prolongator's Jacobi step, over the largest eigenvalue. */
static const PetscReal damping = 1.4;

typedef enum { LAYOUT, EIGENVALUES, GRAPH, AGGREGATES, TENTATIVE, SMOOTH, GALERKIN, PHASES } Phase;
static PetscLogEvent events[PHASES];

PetscErrorCode HmCoarsenRegisterEvents(void)
{
  static const char *const names[PHASES] = {"HipmatAMGLayout", "HipmatAMGEigen",  "HipmatAMGGraph", "HipmatAMGAggs",
                                            "HipmatAMGProl",   "HipmatAMGSmooth", "HipmatAMGPtAP"};
  PetscFunctionBegin;
  for (int phase = 0; phase < PHASES; phase++)
    PetscCall(PetscLogEventRegister(names[phase], PC_CLASSID, events + phase));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Runs a step on all ranks unless an earlier one has failed, which `ranks` then knows. */
#define STEP(ranks, phase, call)                                                                                       \
  do {                                                                                                                 \
    if ((ranks)->failure != HM_OK) break;                                                                              \
    PetscCall(PetscLogEventBegin(events[phase], 0, 0, 0, 0));                                                          \
    if (HmRanksShareStatus(ranks, call) == HM_OK) PetscCall(HmOperationDone(0));                                       \
    PetscCall(PetscLogEventEnd(events[phase], 0, 0, 0, 0));                                                            \
  } while (0)

typedef struct {
  HmRanks ranks;
  hm_parallel_matrix a, p, coarse;
  hm_amg *amg;
} Work;

static PetscErrorCode FindEigenvalues(PC pc, Mat A, const HmCoarseningSettings *settings, Work *work,
                                      HmCoarsening *result)
{
  PetscFunctionBegin;
  if (!settings->smoothing_steps) PetscFunctionReturn(PETSC_SUCCESS);
  result->least = settings->least;
  result->largest = settings->largest;
  if (settings->largest > 0) PetscFunctionReturn(PETSC_SUCCESS);

  STEP(&work->ranks, LAYOUT, HmPrepareEstimate(&work->ranks, &work->a));
  if (work->ranks.failure != HM_OK) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscLogEventBegin(events[EIGENVALUES], 0, 0, 0, 0));
  const PetscErrorCode error = HmEstimateEigenvalues(pc, A, &result->least, &result->largest);
  PetscCall(PetscLogEventEnd(events[EIGENVALUES], 0, 0, 0, 0));
  PetscCall(error);
  if (result->largest == 0)
    work->ranks.failure = hm_fail(HM_ERROR_UNSUPPORTED, "the largest eigenvalue came out as zero");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Built now, a lack of memory for them can still send the level to the host. */
static hm_status BuildLayouts(const Work *work)
{
  for (int b = 0; b < 2 && work->p.block[b]; b++) {
    HM_TRY(hm_matrix_prepare(work->p.block[b], false));
    HM_TRY(hm_matrix_prepare(work->p.block[b], true));
  }
  return HM_OK;
}

static PetscErrorCode Build(const HmModes *modes, const HmCoarseningSettings *settings, Work *work,
                            HmCoarsening *result)
{
  HmRanks *ranks = &work->ranks;
  int64_t aggregates = 0;
  PetscFunctionBegin;
  STEP(ranks, GRAPH, hm_amg_create(&ranks->table, &work->a, &settings->amg, &work->amg));
  STEP(ranks, AGGREGATES, hm_amg_aggregate(work->amg, &ranks->table, &aggregates));
  if (!aggregates) PetscFunctionReturn(PETSC_SUCCESS);

  STEP(ranks, TENTATIVE, hm_amg_tentative(work->amg, &ranks->table, modes->values, &result->modes.values));
  for (PetscInt step = 0; step < settings->smoothing_steps; step++)
    STEP(ranks, SMOOTH, hm_amg_smooth(work->amg, &ranks->table, damping / result->largest));
  STEP(ranks, GALERKIN, hm_amg_galerkin(work->amg, &ranks->table, &work->p, &work->coarse));
  hm_amg_finish(work->amg);
  STEP(ranks, LAYOUT, BuildLayouts(work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Coarsen(PC pc, Mat A, const HmModes *modes, const HmCoarseningSettings *settings, Work *work,
                              HmCoarsening *result)
{
  HM_ARENA(arena);
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  PetscFunctionBegin;
  PetscCall(HmRanksInitialize(comm, &work->ranks));
  PetscCall(HmShareError(comm, HmMatGetParallelMatrix(A, &arena, &work->a)));
  PetscCall(FindEigenvalues(pc, A, settings, work, result));
  PetscCall(HmShareError(comm, HmMatGetParallelMatrix(A, &arena, &work->a))); /* the estimate has used A */
  PetscCall(Build(modes, settings, work, result));
  if (HmHostCanTakeOver(work->ranks.failure)) PetscFunctionReturn(PETSC_SUCCESS);
  HmCall(work->ranks.failure);
  if (!work->p.block[HM_DIAGONAL]) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmLevelCreate(A, &work->p, &result->P));
  PetscCall(HmLevelCreate(A, &work->coarse, &result->coarse));
  PetscCall(HmLevelSetGalerkin(result->coarse, A, result->P, &work->amg));
  result->modes.rows = result->coarse->rmap->n;
  result->modes.count = modes->count;
  HmCount(HM_COUNT_AMG_LEVEL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmCoarsen(PC pc, Mat A, const HmModes *modes, const HmCoarseningSettings *settings, HmCoarsening *result,
                         PetscBool *done)
{
  Work work = {0};
  PetscFunctionBegin;
  *result = (HmCoarsening){0};
  const PetscErrorCode error = Coarsen(pc, A, modes, settings, &work, result);
  *done = work.ranks.failure == HM_OK ? PETSC_TRUE : PETSC_FALSE;

  hm_amg_destroy(&work.amg);
  HmCall(hm_parallel_matrix_release(&work.p));
  HmCall(hm_parallel_matrix_release(&work.coarse));
  PetscFunctionReturn(error);
}
