#include "petsc/ksp/system.h"

#include "petsc/ksp/settings.h"
#include "petsc/ksp/waiting.h"

#define SYSTEM "HipmatGatheredSystem"

PetscLogEvent HM_Gather, HM_Scatter;

static PetscErrorCode SystemOf(PC front, HmSystem **system)
{
  HmSystem **link;
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)front, SYSTEM, &link));
  *system = link ? *link : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Reset(HmSystem *s)
{
  PetscFunctionBegin;
  PetscCall(PCReset(s->inner));
  PetscCall(VecDestroy(&s->in));
  PetscCall(VecDestroy(&s->out));
  for (int i = 0; i < 2; i++) PetscCall(HmOperatorReset(s->operators + i));
  PetscCall(HmRowsDestroy(&s->rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GatherOperators(HmSystem *s)
{
  const PC front = s->front;
  PetscBool same_rows, same_matrix = front->mat == front->pmat ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(HmOperatorCheck(front->mat, "operator"));
  PetscCall(HmOperatorCheck(front->pmat, "preconditioning matrix"));
  PetscCall(PetscLayoutCompare(front->mat->rmap, front->pmat->rmap, &same_rows));
  PetscCheck(same_rows, s->team->all, PETSC_ERR_ARG_SIZ,
             "The operator and the preconditioning matrix do not divide their rows alike among the ranks");
  if (s->rows) PetscCall(PetscLayoutCompare(s->rows->layout, front->pmat->rmap, &same_rows));
  if (!same_rows) PetscCall(Reset(s));
  if (!s->rows) PetscCall(HmRowsCreate(s->team, front->pmat->rmap, &s->rows));

  PetscCall(HmOperatorUpdate(s->operators, s->rows, front->pmat, front->dm, &s->changed));
  if (same_matrix && s->operators[1].entries) s->changed = PETSC_TRUE;
  if (same_matrix) PetscCall(HmOperatorReset(s->operators + 1));
  else PetscCall(HmOperatorUpdate(s->operators + 1, s->rows, front->mat, NULL, &s->changed));
  if (s->team->solves)
    PetscCall(PCSetOperators(s->inner, s->operators[same_matrix ? 0 : 1].gathered, s->operators->gathered));

  PetscCall(HmPCGatherRowData(front, s->rows, s->inner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSystemUpdate(HmSystem *s)
{
  PetscFunctionBegin;
  s->inner->useAmat = s->front->useAmat;
  s->inner->erroriffailure = s->front->erroriffailure;
  s->inner->reusepreconditioner = s->front->reusepreconditioner;

  PetscCall(PetscLogEventBegin(HM_Gather, 0, 0, 0, 0));
  const PetscErrorCode error = GatherOperators(s);
  PetscCall(PetscLogEventEnd(HM_Gather, 0, 0, 0, 0));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSystemNeedVec(const HmSystem *s, Vec *v)
{
  PetscFunctionBegin;
  if (s->team->solves && !*v) PetscCall(MatCreateVecs(s->operators->gathered, v, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSystemShareFailure(HmSystem *s)
{
  int reason = s->team->solves ? (int)s->inner->failedreason : 0;
  int extremes[2] = {reason, -reason}; /* one reason is negative */
  PetscFunctionBegin;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, s->team->all));
  reason = extremes[0] > 0 ? extremes[0] : -extremes[1];
  s->front->failedreason = (PCFailedReason)reason;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_Front(PC front)
{
  HmSystem *s = NULL;
  PetscFunctionBegin;
  PetscCall(SystemOf(front, &s));
  PetscCall(HmSystemUpdate(s));
  PetscCall(HmSleepingShareError(s->team->all, s->team->solves ? PCSetUp(s->inner) : PETSC_SUCCESS));
  PetscCall(HmSystemShareFailure(s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC front, PetscErrorCode (*apply)(PC, Vec, Vec), Vec x, Vec y)
{
  HmSystem *s = NULL;
  PetscFunctionBegin;
  PetscCall(SystemOf(front, &s));
  PetscCall(HmSystemUpdate(s));
  PetscCall(HmSystemNeedVec(s, &s->in));
  PetscCall(HmSystemNeedVec(s, &s->out));

  PetscCall(HmRowsGatherVec(s->rows, x, s->in));
  PetscCall(HmSleepingShareError(s->team->all, s->team->solves ? apply(s->inner, s->in, s->out) : PETSC_SUCCESS));
  PetscCall(HmRowsScatterVec(s->rows, s->out, y));
  PetscCall(HmSystemShareFailure(s));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCApply_Front(PC front, Vec x, Vec y) { return Apply(front, PCApply, x, y); }
static PetscErrorCode PCApplyTranspose_Front(PC front, Vec x, Vec y) { return Apply(front, PCApplyTranspose, x, y); }

static PetscErrorCode PCView_Front(PETSC_UNUSED PC front, PetscViewer viewer)
{
  PetscBool ascii;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  if (ascii) PetscCall(PetscViewerASCIIPrintf(viewer, "  set up and applied on hipgather's solving ranks\n"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_Front(PC front)
{
  HmSystem *s = NULL;
  PetscFunctionBegin;
  PetscCall(SystemOf(front, &s));
  PetscCall(Reset(s));
  if (!s->spare_data && s->own_ops.reset) PetscCall(s->own_ops.reset(front));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Also how a change of the PC's type shows. */
static PetscErrorCode PCDestroy_Front(PC front)
{
  HmSystem *s = NULL;
  PetscFunctionBegin;
  PetscCall(SystemOf(front, &s));
  PetscCall(HmSystemReleasePC(s));
  PetscTryTypeMethod(front, reset);
  PetscTryTypeMethod(front, destroy);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetFromOptions_Front(PC front, PETSC_UNUSED HmOptionItems items)
{
  HmSystem *s = NULL;
  PetscFunctionBegin;
  PetscCall(SystemOf(front, &s));
  PetscCall(HmPCReadOwnOptions(s->inner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSystemTakePC(HmSystem *s, const HmTeam *team, PC pc)
{
  HmSystem *taker = NULL, **link;
  PetscFunctionBegin;
  if (s->front == pc) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SystemOf(pc, &taker));
  PetscCheck(!taker, team->all, PETSC_ERR_SUP, "Two solvers of type hipgather cannot share one preconditioner");
  PetscCall(HmPCCheckMovable(pc));
  PetscCall(HmSystemReleasePC(s));
  s->team = team;
  PetscCall(HmPCCreateLike(pc, team->solves ? team->peers : PETSC_COMM_SELF, &s->inner, &s->spare_data));

  PetscCall(PetscNew(&link));
  *link = s;
  PetscCall(HmAttach((PetscObject)pc, SYSTEM, link, NULL));
  s->front = pc;
  s->own_ops = *pc->ops;
  *pc->ops = (struct _PCOps){.setup = PCSetUp_Front,
                             .apply = PCApply_Front,
                             .applytranspose = PCApplyTranspose_Front,
                             .setfromoptions = PCSetFromOptions_Front,
                             .view = PCView_Front,
                             .reset = PCReset_Front,
                             .destroy = PCDestroy_Front};
  pc->setupcalled = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSystemReleasePC(HmSystem *s)
{
  PetscFunctionBegin;
  if (s->inner) PetscCall(Reset(s));
  PetscCall(PCDestroy(&s->inner));
  if (s->front) {
    *s->front->ops = s->own_ops;
    if (s->spare_data) s->front->data = s->spare_data;
    s->front->setupcalled = PETSC_FALSE;
    PetscCall(PetscObjectCompose((PetscObject)s->front, SYSTEM, NULL));
  }
  memset(s, 0, sizeof *s);
  PetscFunctionReturn(PETSC_SUCCESS);
}
