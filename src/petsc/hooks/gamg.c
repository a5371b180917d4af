/* Replaces: the steps with which GAMG builds a level, while its matrix is ours and large.
   Why: PETSc builds graph, aggregates and prolongator on the host, and a GAMG type of our own would lose the user's
   -pc_type gamg settings. PETSc's driver still makes the smoothers, the small levels and the coarse solver.
   Without it: set-up takes hundreds of times as long as the solve. */
#include "petsc/compat/gamg.h"
#include "petsc/hooks/wrap_pc.h"
#include "petsc/mat/attempt.h"
#include "petsc/pc/eigenvalues.h"
#include "petsc/pc/gamg_settings.h"
#include "petsc/pc/level_forward.h"
#include "petsc/pc/level_host.h"
#include "petsc/pc/smoother.h"
#include "petsc/runtime/counters.h"

#include <petsc/private/kspimpl.h>
#include <petscdm.h>

#define BUILD "HipmatGamgBuild"

/* One set-up. The device builds a whole level in the driver's first step, and the later steps hand it over. */
typedef struct {
  struct _PCGAMGOps parent;
  HmGamgOptions options;
  PetscBool on_device;      /* until a level goes to the host; all coarser ones then follow */
  PetscBool modes_deferred; /* GAMG's `data` is empty, and the matrix's near-null space stands for it */
  HmModes modes;            /* of the finest level that is left. While they are here, GAMG's `data` is out of date */
  PetscBool modes_on_device;
  HmCoarsening level;
} Build;

static HmParentPC parent;

static PetscErrorCode GetBuild(PC pc, Build **build) { return HmAttached((PetscObject)pc, BUILD, build); }

static PetscErrorCode ClearLevel(HmCoarsening *level)
{
  PetscFunctionBegin;
  PetscCall(MatDestroy(&level->coarse));
  PetscCall(MatDestroy(&level->P));
  PetscCall(HmModesDestroy(&level->modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyBuild(void *data)
{
  Build *build = data;
  PetscFunctionBegin;
  PetscCall(ClearLevel(&build->level));
  PetscCall(HmModesDestroy(&build->modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc gathers the near-null space on one thread, which takes longer than the device needs for the level. It still
   does so where it looks in a DM's fields, or keeps a copy for a later set-up. */
static PetscErrorCode CreateDefaultData(PC pc, Mat A)
{
  PetscInt fields = 0;
  Build *build;
  DM dm = pc->dm;
  PetscFunctionBegin;
  PetscCall(GetBuild(pc, &build));
  if (!dm) PetscCall(MatGetDM(A, &dm));
  if (dm && !A->nearnullsp) PetscCall(DMGetNumFields(dm, &fields));
  if (fields || !HmGamgOf(pc)->reuse_prol) PetscFunctionReturn(build->parent.createdefaultdata(pc, A));

  build->modes_deferred = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void DescribeModes(PC_GAMG *gamg, PetscInt block, const HmModes *modes)
{
  gamg->data_cell_rows = block;
  gamg->data_cell_cols = modes->count;
  gamg->data_sz = modes->rows * modes->count;
}

/* From here on PETSc builds the levels. It gets A as AIJ, and the modes that are current. */
static PetscErrorCode LeaveDevice(PC pc, Mat A, Build *build)
{
  PC_GAMG *gamg = HmGamgOf(pc);
  PetscFunctionBegin;
  build->on_device = PETSC_FALSE;
  PetscCall(HmLevelBecomeAIJ(A));
  if (build->modes_deferred) PetscCall(build->parent.createdefaultdata(pc, A));
  if (!build->modes_on_device) PetscFunctionReturn(HmModesDestroy(&build->modes));

  PetscCall(PetscFree(gamg->data));
  PetscCall(PetscMalloc1(gamg->data_sz + 1, &gamg->data));
  PetscCall(HmShareError(PetscObjectComm((PetscObject)pc), HmModesToHost(&build->modes, gamg->data)));
  PetscCall(HmModesDestroy(&build->modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UploadModes(Mat A, void *context)
{
  PC pc = context;
  const PC_GAMG *gamg = HmGamgOf(pc);
  Build *build;
  PetscFunctionBegin;
  PetscCall(GetBuild(pc, &build));
  if (build->modes_deferred) PetscFunctionReturn(HmModesFromNullSpace(A, A->nearnullsp, &build->modes));

  PetscCheck(gamg->data_cell_cols > 0 && gamg->data_sz == A->rmap->n * gamg->data_cell_cols, PETSC_COMM_SELF,
             PETSC_ERR_ARG_SIZ,
             "The coordinates or the near-null space do not fit the matrix's %" PetscInt_FMT " local rows", A->rmap->n);
  PetscCall(HmModesFromHost(A->rmap->n, gamg->data_cell_cols, gamg->data, &build->modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BuildLevel(PC pc, Mat A, Build *build, PetscBool *done)
{
  HmCoarseningSettings settings;
  PetscFunctionBegin;
  *done = PETSC_TRUE;
  if (!build->modes_on_device) PetscCall(HmAttemptOnDevice(A, UploadModes, pc, done));
  if (*done) PetscCall(HmGamgGetLevelSettings(pc, A, build->modes.count, &settings));
  settings.amg.format.values.single = build->options.single;
  if (*done) PetscCall(HmCoarsen(pc, A, &build->modes, &settings, &build->level, done));
  if (!*done) {
    HmFallback("GAMG set-up", 0, hm_error_text());
    PetscCall(PetscInfo(pc, "hipmat leaves this level and the coarser ones to PETSc: %s\n", hm_error_text()));
    PetscFunctionReturn(ClearLevel(&build->level));
  }

  PetscCall(HmModesDestroy(&build->modes));
  build->modes = build->level.modes;
  build->level.modes.values = NULL;
  build->modes_on_device = PETSC_TRUE;
  build->modes_deferred = PETSC_FALSE;
  DescribeModes(HmGamgOf(pc), build->modes.count, &build->modes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode IsSmall(Mat A, PetscInt host_limit, PetscBool *small)
{
  MatInfo info;
  PetscFunctionBegin;
  PetscCall(MatGetInfo(A, MAT_GLOBAL_SUM, &info));
  *small = info.nz_used < (PetscLogDouble)host_limit ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On the device, A itself stands for the graph. */
static PetscErrorCode CreateGraph(PC pc, Mat A, Mat *graph)
{
  PetscBool small = PETSC_TRUE, done = PETSC_FALSE;
  Build *build;
  PetscFunctionBegin;
  PetscCall(GetBuild(pc, &build));
  if (!build->on_device) PetscFunctionReturn(build->parent.creategraph(pc, A, graph));

  PetscCall(IsSmall(A, build->options.host_limit, &small));
  if (!small) PetscCall(BuildLevel(pc, A, build, &done));
  if (!done) {
    PetscCall(LeaveDevice(pc, A, build));
    PetscFunctionReturn(build->parent.creategraph(pc, A, graph));
  }

  PetscCall(PetscObjectReference((PetscObject)A));
  *graph = A;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Coarsen(PC pc, Mat *graph, PetscCoarsenData **aggregates)
{
  Build *build;
  PetscFunctionBegin;
  PetscCall(GetBuild(pc, &build));
  PetscCall(build->on_device ? PetscCDCreate(1, aggregates) : build->parent.coarsen(pc, graph, aggregates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateProlongator(HM_PROLONGATOR_PARAMETERS)
{
  Build *build;
  PetscFunctionBegin;
  PetscCall(GetBuild(pc, &build));
  if (!build->on_device) PetscFunctionReturn(build->parent.prolongator(HM_PROLONGATOR_ARGUMENTS));

  *P = build->level.P;
  build->level.P = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SmoothProlongator(PC pc, Mat A, Mat *P)
{
  const PC_GAMG *gamg = HmGamgOf(pc);
  PC_MG *mg = pc->data;
  Build *build;
  PetscFunctionBegin;
  PetscCall(GetBuild(pc, &build));
  if (!build->on_device) PetscFunctionReturn(build->parent.optprolongator(pc, A, P));

  mg->min_eigen_DinvA[gamg->current_level] = gamg->use_sa_esteig ? build->level.least : 0;
  mg->max_eigen_DinvA[gamg->current_level] = gamg->use_sa_esteig ? build->level.largest : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateLevel(PC pc, Mat A, PetscInt block, Mat *P, Mat *coarse, PetscMPIInt *active_ranks,
                                  IS *permutation, PetscBool is_last)
{
  Build *build;
  PetscFunctionBegin;
  PetscCall(GetBuild(pc, &build));
  if (build->on_device && HmGamgReducesRanks(pc, (*P)->cmap->N, *active_ranks, is_last)) {
    PetscCall(ClearLevel(&build->level));
    PetscCall(HmLevelBecomeAIJ(*P));
    PetscCall(LeaveDevice(pc, A, build));
  }
  if (!build->on_device)
    PetscFunctionReturn(build->parent.createlevel(pc, A, block, P, coarse, active_ranks, permutation, is_last));

  *coarse = build->level.coarse;
  build->level.coarse = NULL;
  if (permutation) *permutation = NULL;
  if (is_last) PetscCall(HmLevelBecomeAIJ(*coarse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BuildHierarchy(PC pc, const HmGamgOptions *options)
{
  struct _PCGAMGOps *ops = HmGamgOf(pc)->ops;
  Build *build;
  PetscFunctionBegin;
  PetscCall(PetscNew(&build));
  *build = (Build){.parent = *ops, .options = *options, .on_device = PETSC_TRUE};
  PetscCall(HmAttach((PetscObject)pc, BUILD, build, DestroyBuild));
  ops->createdefaultdata = CreateDefaultData;
  ops->creategraph = CreateGraph;
  ops->coarsen = Coarsen;
  ops->prolongator = CreateProlongator;
  ops->optprolongator = SmoothProlongator;
  ops->createlevel = CreateLevel;

  const PetscErrorCode error = parent.setup(pc);
  *ops = build->parent;
  PetscCall(PetscObjectCompose((PetscObject)pc, BUILD, NULL));
  PetscFunctionReturn(error);
}

/* A Chebyshev smoother that estimates its bounds again fills a vector with noise on the host, unless it is told to use
   its right-hand side. So it gets noise from the device as that, until `lent` is given back. */
typedef struct {
  KSP smoother;
  Vec noise, right_side;
} LentNoise;

static PetscErrorCode LendNoise(PC pc, PetscInt level, LentNoise *lent)
{
  PetscBool chebyshev, chosen;
  KSP smoother;
  Mat P, A;
  PetscFunctionBegin;
  PetscCall(PCMGGetInterpolation(pc, level, &P));
  PetscCall(PCMGGetSmoother(pc, level, &smoother));
  PetscCall(PetscObjectTypeCompare((PetscObject)smoother, KSPCHEBYSHEV, &chebyshev));
  PetscCall(PetscOptionsHasName(((PetscObject)smoother)->options, ((PetscObject)smoother)->prefix,
                                "-ksp_chebyshev_esteig_noisy", &chosen));
  if (!HmMatIsLevel(P) || !chebyshev || chosen) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(KSPGetOperators(smoother, NULL, &A));
  PetscCall(HmCreateNoise(A, &lent->noise));
  PetscCall(KSPChebyshevEstEigSetUseNoisy(smoother, PETSC_FALSE));
  lent->smoother = smoother;
  lent->right_side = smoother->vec_rhs;
  smoother->vec_rhs = lent->noise;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpAgain(PC pc)
{
  LentNoise lent[PETSC_MG_MAXLEVELS] = {0};
  PetscErrorCode error = PETSC_SUCCESS;
  const PetscInt levels = PetscMin(((PC_MG *)pc->data)->nlevels, PETSC_MG_MAXLEVELS);
  PetscFunctionBegin;
  for (PetscInt level = 1; level < levels && !error; level++) error = LendNoise(pc, level, lent + level);
  if (!error) error = parent.setup(pc);

  for (LentNoise *l = lent; l < lent + levels; l++) {
    if (!l->smoother) continue;
    l->smoother->vec_rhs = l->right_side;
    PetscCall(KSPChebyshevEstEigSetUseNoisy(l->smoother, PETSC_TRUE));
    PetscCall(VecDestroy(&l->noise));
  }
  PetscFunctionReturn(error);
}

static PetscErrorCode SetUpAnew(PC pc, const HmGamgOptions *options)
{
  char obstacle[64], operation[96];
  PetscBool small = PETSC_TRUE;
  PetscFunctionBegin;
  PetscCall(IsSmall(pc->pmat, options->host_limit, &small));
  if (options->on_host || small) PetscFunctionReturn(parent.setup(pc));

  PetscCall(HmGamgFindObstacle(pc, obstacle, sizeof obstacle));
  if (!*obstacle) PetscFunctionReturn(BuildHierarchy(pc, options));

  PetscCall(PetscSNPrintf(operation, sizeof operation, "GAMG set-up with %s", obstacle));
  PetscCall(PetscInfo(pc, "hipmat leaves %s to PETSc\n", operation));
  HmFallback(operation, 0, "only PETSc's set-up on the host can do that");
  PetscFunctionReturn(parent.setup(pc));
}

static PetscErrorCode SetUp(PC pc)
{
  HmGamgOptions options;
  PetscFunctionBegin;
  PetscCall(HmLevelBecomeAIJ(pc->pmat)); /* as when GAMG is the smoother of a level */
  if (!HmMatIsOurs(pc->pmat) || HmIsBoundToCPU(pc->pmat)) PetscFunctionReturn(parent.setup(pc));

  const bool reuses = pc->setupcalled && HmGamgOf(pc)->reuse_prol && pc->flag != DIFFERENT_NONZERO_PATTERN;
  PetscCall(HmGamgReadOptions(pc, &options));
  PetscCall(reuses ? SetUpAgain(pc) : SetUpAnew(pc, &options));
  PetscCall(HmMultigridSetRounded(pc, options.single));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc) { return HmCreateWrappedPC(pc, SetUp, &parent); }

PetscErrorCode HmGamgRegister(void)
{
  PetscFunctionBegin;
  PetscCall(HmWrapPC(PCGAMG, Create, &parent));
  PetscCall(HmCoarsenRegisterEvents());
  PetscCall(HmLevelRegister());
  PetscFunctionReturn(PETSC_SUCCESS);
}
