#include "petsc/compat/compat.h"

#include <petscdevice.h>

#if HM_NATIVE
extern void *HM_NATIVE_STREAM; /* its own header would bring in all of the vendor's */

PetscErrorCode HmNativeStart(int *ordinal)
{
  PetscDeviceContext context;
  PetscDevice device;
  PetscInt id;
  PetscFunctionBegin;
  PetscCall(PetscDeviceInitialize(HM_NATIVE_DEVICE));
  PetscCall(PetscDeviceContextGetCurrentContext(&context));
  PetscCall(PetscDeviceContextGetDevice(context, &device));
  PetscCall(PetscDeviceGetDeviceId(device, &id));
  *ordinal = (int)id;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void *HmNativeStream(void) { return HM_NATIVE_STREAM; }

PetscErrorCode HmNativeGetArray(Vec v, hm_access access, PetscScalar **array)
{
  if (access == HM_READ) return HM_NATIVE_VEC(GetArrayRead)(v, (const PetscScalar **)array);
  return access == HM_WRITE ? HM_NATIVE_VEC(GetArrayWrite)(v, array) : HM_NATIVE_VEC(GetArray)(v, array);
}

PetscErrorCode HmNativeRestoreArray(Vec v, hm_access access, PetscScalar **array)
{
  if (access == HM_READ) return HM_NATIVE_VEC(RestoreArrayRead)(v, (const PetscScalar **)array);
  return access == HM_WRITE ? HM_NATIVE_VEC(RestoreArrayWrite)(v, array) : HM_NATIVE_VEC(RestoreArray)(v, array);
}

PetscErrorCode HmNativePlaceArray(Vec v, HmPlacement placement, const PetscScalar *array)
{
  if (placement == HM_RESET_ARRAY) return HM_NATIVE_VEC(ResetArray)(v);
  return placement == HM_PLACE_ARRAY ? HM_NATIVE_VEC(PlaceArray)(v, array) : HM_NATIVE_VEC(ReplaceArray)(v, array);
}

PetscErrorCode HmLogDeviceFlops(PetscLogDouble flops) { return PetscLogGpuFlops(flops); }
#else
/* Callers test HM_NATIVE as an ordinary constant, so that both of their branches are always compiled. */
// NOLINTBEGIN(readability-non-const-parameter)
PetscErrorCode HmNativeStart(PETSC_UNUSED int *ordinal) { return PETSC_ERR_SUP; }
void *HmNativeStream(void) { return NULL; }
PetscErrorCode HmNativeGetArray(PETSC_UNUSED Vec v, PETSC_UNUSED hm_access access, PETSC_UNUSED PetscScalar **array)
{
  return PETSC_ERR_SUP;
}
PetscErrorCode HmNativeRestoreArray(PETSC_UNUSED Vec v, PETSC_UNUSED hm_access access, PETSC_UNUSED PetscScalar **array)
{
  return PETSC_ERR_SUP;
}
PetscErrorCode HmNativePlaceArray(PETSC_UNUSED Vec v, PETSC_UNUSED HmPlacement placement,
                                  PETSC_UNUSED const PetscScalar *array)
{
  return PETSC_ERR_SUP;
}
// NOLINTEND(readability-non-const-parameter)

PetscErrorCode HmLogDeviceFlops(PetscLogDouble flops) { return PetscLogFlops(flops); }
#endif

#if HM_NATIVE && PETSC_VERSION_GE(3, 19, 0)
PetscBool HmDenseIsNative(Mat A)
{
  const char *type = ((PetscObject)A)->type_name;
  const bool named = type && strlen(type) > 3 && !strcmp(type + 3, "dense" HM_NATIVE_VEC_TYPE);
  return named && !HmIsBoundToCPU(A) ? PETSC_TRUE : PETSC_FALSE;
}

PetscErrorCode HmNativeUseDenseArray(Mat A, hm_access access, PetscScalar **array)
{
  PetscScalar *taken;
  PetscFunctionBegin;
  if (access == HM_READ) PetscCall(MatDenseGetArrayReadAndMemType(A, (const PetscScalar **)&taken, NULL));
  else PetscCall(MatDenseGetArrayAndMemType(A, &taken, NULL));
  *array = taken;
  if (access == HM_READ) PetscCall(MatDenseRestoreArrayReadAndMemType(A, (const PetscScalar **)&taken));
  else PetscCall(MatDenseRestoreArrayAndMemType(A, &taken));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#else
PetscBool HmDenseIsNative(PETSC_UNUSED Mat A) { return PETSC_FALSE; }
PetscErrorCode HmNativeUseDenseArray(PETSC_UNUSED Mat A, PETSC_UNUSED hm_access access,
                                     PETSC_UNUSED PetscScalar **array)
{
  return PETSC_ERR_SUP;
}
#endif

PetscErrorCode HmViewerWantsSummary(PetscViewer viewer, PetscBool *summary)
{
  PetscViewerFormat format;
  PetscFunctionBegin;
  PetscCall(PetscViewerGetFormat(viewer, &format));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, summary));
  if (format != PETSC_VIEWER_ASCII_INFO && format != PETSC_VIEWER_ASCII_INFO_DETAIL) *summary = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  void *data;
  PetscErrorCode (*destroy)(void *);
} Attachment;

#if PETSC_VERSION_LT(3, 23, 0)
#define SetContainerDestroy PetscContainerSetUserDestroy
static PetscErrorCode DestroyAttachment(void *argument)
{
  Attachment *attachment = argument;
#else
#define SetContainerDestroy(container, function) PetscContainerSetCtxDestroy(container, (PetscCtxDestroyFn *)(function))
static PetscErrorCode DestroyAttachment(void *argument)
{
  Attachment *attachment = *(void **)argument;
#endif
  PetscFunctionBegin;
  if (attachment->destroy) PetscCall(attachment->destroy(attachment->data));
  PetscCall(PetscFree(attachment->data));
  PetscCall(PetscFree(attachment));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmAttach(PetscObject object, const char name[], void *data, PetscErrorCode (*destroy)(void *))
{
  PetscContainer container;
  Attachment *attachment;
  PetscFunctionBegin;
  PetscCall(PetscNew(&attachment));
  *attachment = (Attachment){data, destroy};
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, attachment));
  PetscCall(SetContainerDestroy(container, DestroyAttachment));
  PetscCall(PetscObjectCompose(object, name, (PetscObject)container));
  PetscCall(PetscContainerDestroy(&container));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmAttached(PetscObject object, const char name[], void *data)
{
  PetscObject container;
  void *attachment = NULL;
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery(object, name, &container));
  if (container) PetscCall(PetscContainerGetPointer((PetscContainer)container, &attachment));
  void *const found = attachment ? ((Attachment *)attachment)->data : NULL;
  memcpy(data, &found, sizeof found);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmShareAttachment(PetscObject from, const char name[], PetscObject to)
{
  PetscObject container;
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery(from, name, &container));
  PetscCall(PetscObjectCompose(to, name, container));
  PetscFunctionReturn(PETSC_SUCCESS);
}
