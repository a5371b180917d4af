#include "petsc/vec/storage.h"

#include "host/guarded.h"
#include "petsc/runtime/counters.h"
#include "petsc/runtime/iterations.h"
#include "petsc/runtime/stack.h"
#include "petsc/vec/aliases.h"

PetscErrorCode HmStorageCreate(PetscInt n, const PetscScalar *array, PetscScalar *allocated, HmStorage **storage)
{
  PetscFunctionBegin;
  PetscCall(PetscNew(storage));
  HmStorage *s = *storage;
  s->buffer = hm_buffer_of_zeros((size_t)n * sizeof *array);
  s->references = 1;
  s->allocated = allocated;
  if (!array) PetscFunctionReturn(PETSC_SUCCESS);

  hm_buffer_set_array(&s->buffer, HM_ON_HOST, (void *)array, true);
  s->may_be_aliased = PETSC_TRUE;
  s->lent = array != allocated ? PETSC_TRUE : PETSC_FALSE;
  if (s->lent) hm_buffer_hold(&s->buffer);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmStorageDestroy(HmStorage **storage)
{
  HmStorage *s = *storage;
  PetscFunctionBegin;
  *storage = NULL;
  if (!s || --s->references) PetscFunctionReturn(PETSC_SUCCESS);

  hm_status status = hm_buffer_destroy(&s->buffer);
  if (status == HM_OK) status = hm_free_foreign(s->adopted);
  PetscCall(PetscFree(s->allocated));
  PetscCall(PetscFree(s));
  PetscFunctionReturn(HmError(status));
}

static void ReportCopyOfHeld(HmStorage *s, size_t bytes)
{
  const char *what = "a vector whose array is out",
             *remedy = "call VecRestoreArray() before other operations on the vector";
  if (!bytes) return;

  if (s->lent) {
    what = "a vector on a lent or placed array";
    remedy = "work on a VecDuplicate() of it, and VecCopy() the result back";
  } else if (s->aliased) {
    what = "a vector whose array another vector uses";
    remedy = "give its parts back first, as with DMCompositeRestoreAccess()";
  } else if (!s->held_by_program) {
    what = "a vector whose array PETSc or SLEPc holds";
    remedy = NULL;
  }
  if (s->lent || s->aliased) remedy = HmProgramChoseVectors() ? remedy : NULL;
  s->copied_while_held = PETSC_TRUE;
  HmFallback(what, bytes, remedy);
}

/* Looking at the stack costs too much for each VecSetValues(), but little beside a copy. */
void HmStorageNoteHolder(HmStorage *s)
{
  if (s->buffer.holds || s->buffer.read_holds) return;
  if (s->copied_while_held || s->buffer.sides == HM_ON_DEVICE) s->held_by_program = HmFindCaller().in_program;
  else s->held_by_program = HmInnermostSolve() ? PETSC_FALSE : PETSC_TRUE;
  s->copied_while_held = PETSC_FALSE;
}

/* Most work vectors never reach the host, so the host's array waits for its first use. */
static PetscErrorCode AcquireOnHost(HmStorage *s, Vec v, hm_access access, hm_range range, void *pointer)
{
  hm_buffer *buffer = &s->buffer;
  PetscFunctionBegin;
  if (s->deferral) HmCall(HmDeferralBeforeHostUse(s->deferral));
  const bool downloads = buffer->sides == HM_ON_DEVICE && buffer->bytes;
  if (!buffer->host && buffer->bytes) {
    PetscCall(PetscFree(s->allocated));
    PetscCall(PetscMalloc(buffer->bytes, &s->allocated));
    hm_buffer_set_array(buffer, HM_ON_HOST, s->allocated, false);
  }

  if (downloads) PetscCall(PetscLogEventBegin(HM_Download, 0, 0, 0, 0));
  const hm_status status = hm_buffer_acquire(buffer, HM_ON_HOST, access, range, pointer);
  if (downloads) PetscCall(PetscLogEventEnd(HM_Download, 0, 0, 0, 0));
  HmCallFor(v, status);

  if (s->deferral) HmCall(HmDeferralAfterHostUse(s->deferral));
  if (downloads) HmHostAccess(buffer->bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The search is made only between a use on the host and the next on the device, which mostly means a copy as well. */
static PetscErrorCode HoldWhileAliased(HmStorage *s, Vec v)
{
  PetscScalar *array;
  PetscFunctionBegin;
  if ((s->lent && !s->deferral) || !(s->may_be_aliased || s->aliased)) PetscFunctionReturn(PETSC_SUCCESS);

  const PetscBool aliased = HmCountAliases(s->buffer.host, s->buffer.bytes) > s->old_aliases ? PETSC_TRUE : PETSC_FALSE;
  if (aliased && !s->aliased) {
    PetscCall(AcquireOnHost(s, v, HM_READ, hm_whole(&s->buffer), &array));
    hm_buffer_hold(&s->buffer);
  }
  if (!aliased && s->aliased) hm_buffer_end_hold(&s->buffer);
  s->aliased = aliased;
  s->may_be_aliased = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AcquireOnDevice(HmStorage *s, Vec v, hm_access access, hm_range range, void *pointer)
{
  hm_buffer *buffer = &s->buffer;
  PetscFunctionBegin;
  if (!buffer->device) PetscCall(HmUseDevice());
  PetscCall(HoldWhileAliased(s, v));
  if (s->deferral) HmCall(HmDeferralBeforeDeviceUse(s->deferral));
  else if (s->lent) HmCall(hm_guarded_open_within(buffer->host, buffer->bytes));

  const bool keeps_entries = (access & HM_READ) || (!buffer->holds && range.bytes < buffer->bytes);
  const bool uploads = buffer->sides == HM_ON_HOST && keeps_entries;
  if (uploads) PetscCall(PetscLogEventBegin(HM_Upload, 0, 0, 0, 0));
  const hm_status status = hm_buffer_acquire(buffer, HM_ON_DEVICE, access, range, pointer);
  if (uploads) PetscCall(PetscLogEventEnd(HM_Upload, 0, 0, 0, 0));
  if (PetscUnlikely(status != HM_OK)) PetscFunctionReturn(HmErrorFor(v, status));

  if (s->deferral) HmCall(HmDeferralDeviceInUse(s->deferral));
  if (uploads && buffer->holds) ReportCopyOfHeld(s, range.bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmStorageAcquire(HmStorage *s, Vec v, hm_side side, hm_access access, hm_range range, void *pointer)
{
  return (side == HM_ON_HOST ? AcquireOnHost : AcquireOnDevice)(s, v, access, range, pointer);
}

PetscErrorCode HmStorageWritten(HmStorage *s, hm_side side, hm_range range)
{
  const bool downloads = side == HM_ON_DEVICE && (s->buffer.holds || s->buffer.read_holds);
  PetscFunctionBegin;
  if (!downloads) {
    HmCall(hm_buffer_written(&s->buffer, side, range));
    if (s->deferral && side == HM_ON_DEVICE) HmCall(HmDeferralDeviceWritten(s->deferral));
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  HmCallLogged(HM_Download, hm_buffer_written(&s->buffer, side, range));
  ReportCopyOfHeld(s, range.bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmStorageEndHold(HmStorage *s, hm_access access)
{
  if (s->deferral && HmDeferralEndHold(s->deferral, access)) return;
  if (access & HM_WRITE) hm_buffer_end_hold(&s->buffer);
  else hm_buffer_end_hold_for_reading(&s->buffer);
}

PetscErrorCode HmStorageDefer(HmStorage *s, Vec v, PetscBool *begun)
{
  hm_buffer *buffer = &s->buffer;
  PetscFunctionBegin;
  *begun = PETSC_FALSE;
  if (s->deferral) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HoldWhileAliased(s, v));
  if (!buffer->holds && !buffer->read_holds) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmDeferralCreate(buffer, &s->deferral));
  if (s->aliased) HmStorageEndHold(s, HM_WRITE);
  s->aliased = s->may_be_aliased = PETSC_FALSE;
  s->old_aliases = HmCountAliases(buffer->host, buffer->bytes);
  *begun = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmStorageEndDeferral(HmStorage *s, Vec v)
{
  PetscFunctionBegin;
  if (s->aliased) hm_buffer_end_hold(&s->buffer);
  s->aliased = PETSC_FALSE;
  s->may_be_aliased = PETSC_TRUE;
  s->old_aliases = 0;
  HmCallFor(v, HmDeferralDestroy(&s->deferral));
  PetscFunctionReturn(PETSC_SUCCESS);
}
