#include "petsc/mat/deferred.h"

#include "host/guarded.h"
#include "petsc/compat/aij.h"
#include "petsc/runtime/counters.h"
#include "petsc/runtime/runtime.h"

/* It hangs on the object, since the array must outlast a conversion to plain AIJ. */
#define DEFERRED "HipmatDeferred"

typedef struct {
  hm_guarded *values;
  hm_matrix *source; /* while the copy is deferred */
} Deferred;

/* This may run in a signal handler and on any thread, so it calls nothing of PETSc's. */
static hm_status Fetch(void *context, void *to)
{
  Deferred *deferred = context;
  hm_buffer *buffer = hm_matrix_buffer(deferred->source);
  void *array = buffer->host;

  hm_buffer_set_array(buffer, HM_ON_HOST, to, false);
  const hm_status status = hm_buffer_acquire(buffer, HM_ON_HOST, HM_READ, hm_whole(buffer), &to);
  hm_buffer_set_array(buffer, HM_ON_HOST, array, false);
  HM_TRY(status);

  HmFallback("host use of a matrix kept on the device", buffer->bytes, NULL);
  return hm_matrix_release(&deferred->source);
}

static PetscErrorCode Destroy(void *data)
{
  Deferred *deferred = data;
  PetscFunctionBegin;
  hm_guarded_destroy(&deferred->values);
  HmCall(hm_matrix_release(&deferred->source));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* From 3.22 on, AIJ frees its array when it makes room for a new entry, even one that it does not own. */
static __typeof__(PetscTrFree) petsc_free;

static PetscErrorCode FreeUnlessGuarded(void *memory, int line, const char function[], const char file[])
{
  return hm_is_guarded(memory) ? PETSC_SUCCESS : petsc_free(memory, line, function, file);
}

/* NULL also once AIJ has moved to another array, as it does to make room for a new entry. */
static Deferred *Find(Mat block)
{
  const HmSeqAIJ *aij = block->data;
  Deferred *deferred = NULL;
  if (aij->owns_values || HmAttached((PetscObject)block, DEFERRED, &deferred) || !deferred) return NULL;
  return deferred->values && hm_guarded_array(deferred->values) == aij->value ? deferred : NULL;
}

PetscErrorCode HmDeferredSetUp(Mat block, PetscInt entries, PetscBool wanted)
{
  HmSeqAIJ *aij = block->data;
  Deferred *deferred;
  PetscFunctionBegin;
  if (Find(block)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectCompose((PetscObject)block, DEFERRED, NULL));
  if (!wanted || !entries || !aij->owns_values || HmAIJArraysAreJoined(aij)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscNew(&deferred));
  PetscCall(HmAttach((PetscObject)block, DEFERRED, deferred, Destroy));
  HmCall(hm_guarded_create((size_t)entries * sizeof(PetscScalar), Fetch, deferred, &deferred->values));

  if (PetscTrFree != FreeUnlessGuarded) petsc_free = PetscTrFree;
  PetscTrFree = FreeUnlessGuarded; /* until PetscFinalize() */

  PetscCall(HmAIJFreeValues(aij));
  aij->value = hm_guarded_array(deferred->values);
  aij->owns_values = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool HmDeferredIsSetUp(Mat block) { return Find(block) ? PETSC_TRUE : PETSC_FALSE; }

PetscErrorCode HmDeferCopy(Mat block, hm_matrix *mirror)
{
  Deferred *deferred = Find(block);
  hm_buffer *buffer = hm_matrix_buffer(mirror);
  PetscFunctionBegin;
  HmCall(hm_guarded_close(deferred->values));
  if (!deferred->source) deferred->source = hm_matrix_retain(mirror);
  HmCall(hm_buffer_written(buffer, HM_ON_DEVICE, hm_whole(buffer)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscBool HmCopyIsDeferred(Mat block)
{
  const Deferred *deferred = Find(block);
  return deferred && hm_guarded_is_closed(deferred->values) ? PETSC_TRUE : PETSC_FALSE;
}

PetscErrorCode HmCompleteCopy(Mat block)
{
  if (!HmCopyIsDeferred(block)) return PETSC_SUCCESS;

  PetscFunctionBegin;
  HmCallLogged(HM_Download, hm_guarded_open(Find(block)->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
