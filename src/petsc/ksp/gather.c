/* The KSP type: its options, and what PETSc asks of a Krylov method. */
#include "petsc/ksp/gather.h"

#include "petsc/ksp/method.h"
#include "petsc/ksp/settings.h"
#include "petsc/ksp/waiting.h"

typedef struct {
  char type[64];
  HmTeamSettings settings;
  HmTeam *team; /* from the first set-up on */
  HmMethod method;
} Gather;

static const char *const groupings[] = {"block", "cyclic", "HmGrouping", "HM_GROUPS_", NULL};

static PetscErrorCode ReadInnerOptions(KSP inner)
{
  PetscFunctionBegin;
  inner->setfromoptionscalled++;
  PetscObjectOptionsBegin((PetscObject)inner);
  PetscTryTypeMethod(inner, setfromoptions, PetscOptionsObject);
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The outer KSP offers the norms and sides that the inner method has, so PETSc checks and chooses them as usual. */
static PetscErrorCode CreateInner(KSP ksp, PetscBool read_options)
{
  Gather *g = ksp->data;
  KSP *inner = &g->method.inner;
  PetscFunctionBegin;
  PetscCall(KSPDestroy(inner));
  PetscCall(KSPCreate(g->team && g->team->solves ? g->team->peers : PETSC_COMM_SELF, inner));
  PetscCall(PetscObjectSetOptions((PetscObject)*inner, ((PetscObject)ksp)->options));
  PetscCall(KSPSetType(*inner, g->type));
  PetscCall(KSPSetOptionsPrefix(*inner, ((PetscObject)ksp)->prefix));
  if (read_options) PetscCall(ReadInnerOptions(*inner));

  /* The prefix is the outer KSP's, so every solve would find -ksp_converged_reason and its kin a second time. */
  PetscCall(KSPSetOptionsPrefix(*inner, "hipgather_inner_"));
  memcpy(ksp->normsupporttable, (*inner)->normsupporttable, sizeof ksp->normsupporttable);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether the program's options may add to the inner method's settings. */
static PetscBool ReadsOptions(KSP ksp) { return ksp->setfromoptionscalled ? PETSC_TRUE : PETSC_FALSE; }

static PetscErrorCode KSPSetUp_Gather(KSP ksp)
{
  Gather *g = ksp->data;
  PetscFunctionBegin;
  if (!g->team) {
    PetscCall(HmTeamCreate(PetscObjectComm((PetscObject)ksp), g->settings, &g->team));
    PetscCall(PetscInfo(ksp, "hipgather solves on %d of %d ranks\n", g->team->groups, g->team->size));
    PetscCall(CreateInner(ksp, ReadsOptions(ksp)));
  }
  PetscCall(KSPGetPC(ksp, &ksp->pc));
  if (g->method.system.front != ksp->pc) PetscCall(HmMethodReset(&g->method));
  PetscCall(HmSystemTakePC(&g->method.system, g->team, ksp->pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc does not set the KSP up again for a new PC, or a new type of PC. */
static PetscErrorCode KSPSolve_Gather(KSP ksp)
{
  Gather *g = ksp->data;
  PetscFunctionBegin;
  PetscCall(KSPSetUp_Gather(ksp));
  PetscCall(HmMethodSolve(&g->method));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* During a solve the outer KSP's solution vector is free: the guess has been read, and the result comes last. */
static PetscErrorCode KSPBuildSolution_Gather(KSP ksp, Vec v, Vec *solution)
{
  Gather *g = ksp->data;
  PetscFunctionBegin;
  if (!v) v = ksp->vec_sol;
  if (g->method.iterating) PetscCall(HmMethodBuildSolution(&g->method, v));
  else PetscCall(VecCopy(ksp->vec_sol, v));
  if (solution) *solution = v;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckHasSolved(KSP ksp)
{
  PetscFunctionBegin;
  PetscCheck(((Gather *)ksp->data)->team, PetscObjectComm((PetscObject)ksp), PETSC_ERR_ARG_WRONGSTATE,
             "Call KSPSolve() first");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPComputeExtremeSingularValues_Gather(KSP ksp, PetscReal *largest, PetscReal *smallest)
{
  const Gather *g = ksp->data;
  PetscErrorCode error = PETSC_SUCCESS;
  PetscReal values[2];
  PetscFunctionBegin;
  PetscCall(CheckHasSolved(ksp));
  if (g->team->solves) error = KSPComputeExtremeSingularValues(g->method.inner, values, values + 1);
  PetscCall(HmSleepingShareError(g->team->all, error));

  PetscCall(HmSleepingBroadcast(g->team->group, values, sizeof values));
  *largest = values[0];
  *smallest = values[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPComputeEigenvalues_Gather(KSP ksp, PetscInt room, PetscReal real[], PetscReal imaginary[],
                                                   PetscInt *count)
{
  const Gather *g = ksp->data;
  PetscErrorCode error = PETSC_SUCCESS;
  PetscFunctionBegin;
  PetscCall(CheckHasSolved(ksp));
  if (g->team->solves) error = KSPComputeEigenvalues(g->method.inner, room, real, imaginary, count);
  PetscCall(HmSleepingShareError(g->team->all, error));

  PetscCall(HmSleepingBroadcast(g->team->group, count, sizeof *count));
  PetscCall(HmSleepingBroadcast(g->team->group, real, (size_t)*count * sizeof *real));
  PetscCall(HmSleepingBroadcast(g->team->group, imaginary, (size_t)*count * sizeof *imaginary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ViewInner(const HmMethod *method, PetscViewer viewer)
{
  const PC idle = method->inner->pc;
  PetscFunctionBegin;
  method->inner->pc = method->system.inner;
  const PetscErrorCode error = KSPView(method->inner, viewer);
  method->inner->pc = idle;
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPView_Gather(KSP ksp, PetscViewer viewer)
{
  const Gather *g = ksp->data;
  PetscViewer part;
  PetscBool ascii;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (!ascii) PetscFunctionReturn(PETSC_SUCCESS);
  if (!g->method.system.inner) PetscFunctionReturn(PetscViewerASCIIPrintf(viewer, "  %s, not yet set up\n", g->type));

  PetscCall(PetscViewerASCIIPrintf(viewer, "  %s on %d of %d ranks:\n", g->type, g->team->groups, g->team->size));
  PetscCall(PetscViewerASCIIPushTab(viewer));
  PetscCall(PetscViewerGetSubViewer(viewer, g->team->peers, &part));
  if (g->team->solves) PetscCall(ViewInner(&g->method, part));
  PetscCall(PetscViewerRestoreSubViewer(viewer, g->team->peers, &part));
  PetscCall(PetscViewerASCIIPopTab(viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSetFromOptions_Gather(KSP ksp, HmOptionItems PetscOptionsObject)
{
  Gather *g = ksp->data;
  MPI_Comm comm = PetscObjectComm((PetscObject)ksp);
  HmTeamSettings wanted = g->settings;
  char type[sizeof g->type];
  PetscBool set;
  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "hipgather options");
  PetscCall(PetscOptionsFList("-ksp_hipgather_type", "Krylov method on the solving ranks", NULL, KSPList, g->type, type,
                              sizeof type, &set));
  PetscCall(PetscOptionsInt("-ksp_hipgather_solvers_per_node", "Solving ranks on a node, or -1 for one per GPU", NULL,
                            wanted.per_node, &wanted.per_node, NULL));
  PetscCall(PetscOptionsEnum("-ksp_hipgather_grouping", "Whether a solving rank serves neighbouring ranks or every nth",
                             NULL, groupings, (PetscEnum)wanted.grouping, (PetscEnum *)&wanted.grouping, NULL));
  PetscOptionsHeadEnd();

  PetscCheck(!set || strcmp(type, KSPHIPGATHER) != 0, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-ksp_hipgather_type hipgather is not legal: name the Krylov method, such as cg or gmres");
  PetscCheck(wanted.per_node >= 1 || wanted.per_node == PETSC_DECIDE, comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-ksp_hipgather_solvers_per_node %" PetscInt_FMT " is not legal: use 1 or more, or -1 for one per GPU",
             wanted.per_node);
  PetscCheck(!g->team || (wanted.per_node == g->settings.per_node && wanted.grouping == g->settings.grouping), comm,
             PETSC_ERR_ARG_WRONGSTATE, "hipgather's solving ranks cannot change after its first set-up");
  g->settings = wanted;

  if (set && strcmp(type, g->type) != 0) {
    PetscErrorCode (*create)(KSP);
    PetscCall(PetscFunctionListFind(KSPList, type, &create));
    PetscCheck(create, comm, PETSC_ERR_ARG_UNKNOWN_TYPE, "-ksp_hipgather_type %s is not a Krylov method", type);
    PetscCall(PetscStrncpy(g->type, type, sizeof g->type));
    ksp->normtype = ksp->normtype_set;
    ksp->pc_side = ksp->pc_side_set;
    ksp->setupstage = KSP_SETUP_NEW;
  }
  PetscCall(CreateInner(ksp, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPCGSetRadius_Gather(KSP ksp, PetscReal radius)
{
  ((Gather *)ksp->data)->method.radius = radius;
  return PETSC_SUCCESS;
}

static PetscErrorCode KSPCGSetObjectiveTarget_Gather(KSP ksp, PetscReal target)
{
  ((Gather *)ksp->data)->method.objective_target = target;
  return PETSC_SUCCESS;
}

static PetscErrorCode KSPReset_Gather(KSP ksp) { return HmMethodReset(&((Gather *)ksp->data)->method); }

static PetscErrorCode KSPDestroy_Gather(KSP ksp)
{
  Gather *g = ksp->data;
  const PC front = g->method.system.front;
  PetscFunctionBegin;
  PetscCall(HmMethodReset(&g->method));
  PetscCall(KSPDestroy(&g->method.inner));
  PetscCall(HmSystemReleasePC(&g->method.system));
  PetscCall(HmTeamDestroy(&g->team));
  PetscCall(PetscFree(ksp->data));
  PetscCall(PetscObjectComposeFunction((PetscObject)ksp, HM_SET_RADIUS, NULL));
  PetscCall(PetscObjectComposeFunction((PetscObject)ksp, HM_SET_OBJECTIVE_TARGET, NULL));

  /* After a change of the KSP's type the PC goes on, and needs its settings again. */
  if (((PetscObject)ksp)->refct > 0 && front && front->setfromoptionscalled) PetscCall(HmPCReadOwnOptions(front));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPCreate_Gather(KSP ksp)
{
  PetscMPIInt rank;
  Gather *g;
  PetscFunctionBegin;
  PetscCall(PetscNew(&g));
  *g = (Gather){.type = KSPGMRES, .settings = {PETSC_DECIDE, HM_GROUPS_BLOCK}, .method = {.outer = ksp}};
  ksp->data = g;
  ksp->setupnewmatrix = PETSC_TRUE;
  ksp->ops->setup = KSPSetUp_Gather;
  ksp->ops->solve = KSPSolve_Gather;
  ksp->ops->buildsolution = KSPBuildSolution_Gather;
  ksp->ops->computeextremesingularvalues = KSPComputeExtremeSingularValues_Gather;
  ksp->ops->computeeigenvalues = KSPComputeEigenvalues_Gather;
  ksp->ops->view = KSPView_Gather;
  ksp->ops->setfromoptions = KSPSetFromOptions_Gather;
  ksp->ops->reset = KSPReset_Gather;
  ksp->ops->destroy = KSPDestroy_Gather;
  PetscCall(PetscObjectComposeFunction((PetscObject)ksp, HM_SET_RADIUS, KSPCGSetRadius_Gather));
  PetscCall(PetscObjectComposeFunction((PetscObject)ksp, HM_SET_OBJECTIVE_TARGET, KSPCGSetObjectiveTarget_Gather));
  PetscCall(CreateInner(ksp, PETSC_FALSE));

  /* The first rank always solves. */
  PetscCallMPI(MPI_Comm_rank(PetscObjectComm((PetscObject)ksp), &rank));
  if (!rank) PetscCall(HmWarmUpDevice());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmGatherRegister(void)
{
  PetscFunctionBegin;
  PetscCall(KSPInitializePackage());
  PetscCall(KSPRegister(KSPHIPGATHER, KSPCreate_Gather));
  PetscCall(PetscLogEventRegister("HipmatGather", KSP_CLASSID, &HM_Gather));
  PetscCall(PetscLogEventRegister("HipmatHandBack", KSP_CLASSID, &HM_Scatter));
  PetscFunctionReturn(PETSC_SUCCESS);
}
