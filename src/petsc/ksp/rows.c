#include "petsc/ksp/rows.h"

#include "petsc/ksp/waiting.h"
#include "petsc/vec/vec.h"

static PetscErrorCode Number(HmRows *rows)
{
  const HmTeam *team = rows->team;
  const PetscInt *range = rows->layout->range;
  const PetscMPIInt own = team->group_of[team->rank];
  PetscInt *next;
  PetscFunctionBegin;
  PetscCall(PetscCalloc1(team->groups + 1, &next));
  for (PetscMPIInt r = 0; r < team->size; r++) next[team->group_of[r] + 1] += range[r + 1] - range[r];
  rows->count = next[own + 1];
  for (PetscMPIInt g = 0; g < team->groups; g++) next[g + 1] += next[g];
  rows->first = next[own];

  PetscCall(PetscMalloc1(team->size, &rows->new_start));
  for (PetscMPIInt r = 0; r < team->size; r++) {
    rows->new_start[r] = next[team->group_of[r]];
    next[team->group_of[r]] += range[r + 1] - range[r];
  }
  rows->offset = rows->new_start[team->rank] - rows->first;
  PetscCall(PetscFree(next));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void *OwnPart(const HmRows *rows, size_t unit) { return (char *)rows->stage.data + (size_t)rows->offset * unit; }

PetscErrorCode HmRowsCreate(const HmTeam *team, PetscLayout layout, HmRows **created)
{
  HmRows *rows;
  PetscFunctionBegin;
  PetscCall(PetscNew(created));
  rows = *created;
  rows->team = team;
  PetscCall(PetscLayoutReference(layout, &rows->layout));
  PetscCall(Number(rows));

  const PetscErrorCode error = HmSharedCreate(team, (size_t)rows->count * sizeof(PetscScalar), &rows->stage);
  if (error) PetscCall(HmRowsDestroy(created));
  PetscCall(error);
  HmSharedPrepare(OwnPart(rows, sizeof(PetscScalar)), (size_t)layout->n * sizeof(PetscScalar));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmRowsDestroy(HmRows **rows)
{
  PetscFunctionBegin;
  if (!*rows) PetscFunctionReturn(PETSC_SUCCESS);
  HmSharedDestroy(&(*rows)->stage);
  PetscCall(PetscLayoutDestroy(&(*rows)->layout));
  PetscCall(PetscFree((*rows)->new_start));
  PetscCall(PetscFree(*rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmRowsRenumber(const HmRows *rows, PetscInt row, PetscInt *new_row)
{
  PetscMPIInt owner;
  PetscFunctionBegin;
  PetscCall(PetscLayoutFindOwner(rows->layout, row, &owner));
  *new_row = rows->new_start[owner] + row - rows->layout->range[owner];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmRowsGather(HmRows *rows, const void *mine, size_t unit, const void **all)
{
  PetscFunctionBegin;
  PetscCall(HmSleepingBarrier(rows->team->group)); /* somebody may still be reading the stage */
  PetscCall(PetscMemcpy(OwnPart(rows, unit), mine, (size_t)rows->layout->n * unit));
  PetscCall(HmSleepingBarrier(rows->team->group));
  *all = rows->stage.data;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Between the stage and the device, so that the gathered vector never needs a host array. */
static PetscErrorCode Transfer(const HmRows *rows, Vec gathered, hm_access access)
{
  const size_t bytes = (size_t)rows->count * sizeof(PetscScalar);
  const PetscLogEvent event = access == HM_WRITE ? HM_Upload : HM_Download;
  HmOperands operands = {.operation = "hipgather"};
  PetscScalar *device;
  PetscFunctionBegin;
  if (!rows->team->solves) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmVecAcquire(&operands, gathered, access, &device));
  PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));
  const hm_status status =
      access == HM_WRITE ? hm_upload(device, rows->stage.data, bytes) : hm_download(rows->stage.data, device, bytes);
  PetscCall(PetscLogEventEnd(event, 0, 0, 0, 0));
  PetscCall(HmVecRelease(&operands, HmError(status)));
  if (access == HM_WRITE) PetscCall(PetscObjectStateIncrease((PetscObject)gathered));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSize(const HmRows *rows, Vec v)
{
  PetscFunctionBegin;
  PetscCheck(v->map->n == rows->layout->n, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
             "The vector has %" PetscInt_FMT " entries on this rank, and the matrix %" PetscInt_FMT " rows", v->map->n,
             rows->layout->n);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyToStage(const HmRows *rows, Vec v)
{
  const PetscScalar *array;
  PetscFunctionBegin;
  PetscCall(CheckSize(rows, v));
  PetscCall(VecGetArrayRead(v, &array));
  PetscCall(PetscArraycpy((PetscScalar *)OwnPart(rows, sizeof *array), array, v->map->n));
  PetscCall(VecRestoreArrayRead(v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyFromStage(const HmRows *rows, Vec v)
{
  PetscScalar *array;
  PetscFunctionBegin;
  PetscCall(CheckSize(rows, v));
  PetscCall(VecGetArrayWrite(v, &array));
  PetscCall(PetscArraycpy(array, (PetscScalar *)OwnPart(rows, sizeof *array), v->map->n));
  PetscCall(VecRestoreArrayWrite(v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmRowsGatherVec(HmRows *rows, Vec v, Vec gathered)
{
  PetscFunctionBegin;
  PetscCall(HmSleepingBarrier(rows->team->group));
  PetscCall(HmSleepingShareError(rows->team->all, CopyToStage(rows, v)));
  PetscCall(HmSleepingShareError(rows->team->all, Transfer(rows, gathered, HM_WRITE)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmRowsScatterVec(HmRows *rows, Vec gathered, Vec v)
{
  PetscFunctionBegin;
  PetscCall(HmSleepingBarrier(rows->team->group));
  PetscCall(HmSleepingShareError(rows->team->all, Transfer(rows, gathered, HM_READ)));
  PetscCall(HmSleepingShareError(rows->team->all, CopyFromStage(rows, v)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
