/* Every difference between PETSc versions and configurations. */
#pragma once

#include "device/buffer.h"
#include "hipmat.h"

#include <petsc/private/matimpl.h>
#include <petsc/private/vecimpl.h>
#include <petscsf.h>

#if PETSC_VERSION_LT(3, 18, 0)
#error "hipmat needs PETSc 3.18 or later"
#endif

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

#if PETSC_VERSION_LT(3, 22, 0)
typedef PetscInt HmRankCount;
#else
typedef PetscMPIInt HmRankCount;
#endif

#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *HmOptionItems;
#else
typedef PetscOptionItems HmOptionItems;
#endif

/* Before 3.23 a triple product keeps the type of its last step, and with other matrices would repeat that step alone.
 */
#define HmProductHasLostItsType(product)                                                                               \
  (PETSC_VERSION_LT(3, 23, 0) && (product)->Dwork && (product)->Dwork != (product)->A &&                               \
   (product)->Dwork != (product)->B)

/* The callback that frees a product's data gets the data, or from 3.25 its address. */
#if PETSC_VERSION_LT(3, 25, 0)
#define HmProductDataOf(argument) (argument)
#else
#define HmProductDataOf(argument) (*(void **)(argument))
#endif

/* Operations and functions that not every version has. */
#if PETSC_VERSION_LT(3, 19, 0)
#define HM_IF_ELIMINATE_ZEROS(...)
#elif PETSC_VERSION_LT(3, 20, 0)
#define HM_IF_ELIMINATE_ZEROS(...) __VA_ARGS__
#define HM_ELIMINATE_ZEROS_PARAMETERS Mat A
#define HM_ELIMINATE_ZEROS_ARGUMENTS A
#else
#define HM_IF_ELIMINATE_ZEROS(...) __VA_ARGS__
#define HM_ELIMINATE_ZEROS_PARAMETERS Mat A, PetscBool keep
#define HM_ELIMINATE_ZEROS_ARGUMENTS A, keep
#endif

#if PETSC_VERSION_LT(3, 20, 0)
#define HM_IF_MAXPBY(...)
#define HM_UNLESS_SELL_GETTERS(...) __VA_ARGS__
#else
#define HM_IF_MAXPBY(...) __VA_ARGS__
#define HM_UNLESS_SELL_GETTERS(...)
#endif

#define HM_HAS_WEIGHTED_NORMS PETSC_VERSION_GE(3, 20, 0)
#define HM_HAS_POINTWISE_SIGN PETSC_VERSION_GE(3, 25, 0)
#define HM_HAS_STANDARD_BASIS PETSC_VERSION_GE(3, 26, 0)

#define HM_SLEPC_KNOWS_HIP PETSC_VERSION_GE(3, 22, 0) /* the two are released together */
#define HM_SLEPC_HAS_STRIDE PETSC_VERSION_GE(3, 20, 0)
#define HM_SLEPC_HAS_TEMPLATE PETSC_VERSION_LT(3, 21, 0) /* a basis keeps a vector, and not its layout and type */
#define HM_JACOBI_LOCKS_ITS_DIAGONALS (PETSC_VERSION_GE(3, 21, 0) && PETSC_VERSION_LT(3, 27, 0))

#if PETSC_VERSION_LT(3, 21, 0)
#define HM_IF_ROW_SUM_ABS(...)
#else
#define HM_IF_ROW_SUM_ABS(...) __VA_ARGS__
#endif

#define HM_HAS_DENSE_FROM_VEC_TYPE PETSC_VERSION_GE(3, 20, 0)

/* GAMG's prolongator, which was also given the graph. */
#if PETSC_VERSION_LT(3, 21, 0)
#define HM_PROLONGATOR_PARAMETERS PC pc, Mat A, Mat graph, PetscCoarsenData *aggregates, Mat *P
#define HM_PROLONGATOR_ARGUMENTS pc, A, graph, aggregates, P
#else
#define HM_PROLONGATOR_PARAMETERS PC pc, Mat A, PetscCoarsenData *aggregates, Mat *P
#define HM_PROLONGATOR_ARGUMENTS pc, A, aggregates, P
#endif

#if PETSC_VERSION_LT(3, 24, 0)
typedef void (*HmShellOperation)(void);
#else
typedef PetscErrorCodeFn *HmShellOperation;
#endif

/* The fields of a KSP that came after 3.18. */
#if PETSC_VERSION_LT(3, 19, 0)
#define HmCopyLaterKSPSettings(from, to) ((void)0)
#elif PETSC_VERSION_LT(3, 20, 0)
#define HmCopyLaterKSPSettings(from, to) ((to)->converged_neg_curve = (from)->converged_neg_curve)
#else
#define HmCopyLaterKSPSettings(from, to)                                                                               \
  ((to)->converged_neg_curve = (from)->converged_neg_curve, (to)->min_it = (from)->min_it)
#endif

/* In VecPointwiseDivide(). */
#define HM_ZERO_OVER_ZERO_IS_ONE (!PETSC_VERSION_LT(3, 26, 0))
#define HM_SET_TYPE_DROPS_ENTRIES PETSC_VERSION_LT(3, 20, 0)

/* HM_NATIVE: this PETSc has device vectors for our back end, so those, its stream and its PetscSF are used.
   HM_NATIVE_HIP: it also has its own aijhipsparse and the functions that go with it. */
#if defined(PETSC_HAVE_HIP)
#if !HM_BACKEND_AMD
#error "A PETSc that was built with HIP needs the amd back end"
#endif
#define HM_NATIVE 1
#define HM_NATIVE_HIP 1
#define HM_NATIVE_VEC(name) VecHIP##name
#define HM_NATIVE_VEC_TYPE "hip"
#define HM_NATIVE_DEVICE PETSC_DEVICE_HIP
#define HM_NATIVE_STREAM PetscDefaultHipStream
#elif defined(PETSC_HAVE_CUDA) && HM_BACKEND_NVIDIA
#define HM_NATIVE 1
#define HM_NATIVE_HIP 0
#define HM_NATIVE_VEC(name) VecCUDA##name
#define HM_NATIVE_VEC_TYPE "cuda"
#define HM_NATIVE_DEVICE PETSC_DEVICE_CUDA
#define HM_NATIVE_STREAM PetscDefaultCudaStream
#else
#define HM_NATIVE 0
#define HM_NATIVE_HIP 0
#define HM_NATIVE_VEC_TYPE "hip"
#endif
#define HM_PETSC_HAS_SELLHIP (HM_NATIVE_HIP && PETSC_VERSION_GE(3, 21, 0))
#define HM_NATIVE_MAT_TYPE (HM_NATIVE_HIP ? MATAIJHIPSPARSE : MATAIJCUSPARSE)
#define HM_NATIVE_MEMTYPE (HM_NATIVE_HIP ? PETSC_MEMTYPE_HIP : PETSC_MEMTYPE_CUDA)

#if defined(PETSC_HAVE_DEVICE)
#define HmIsBoundToCPU(object) ((object)->boundtocpu)
/* In a PETSc with devices, a host type starts out bound. */
#define HmSetBoundToCPU(object, bound) ((object)->boundtocpu = (bound))
#else
#define HmIsBoundToCPU(object) ((void)(object), PETSC_FALSE)
#define HmSetBoundToCPU(object, bound) ((void)(object))
#endif

/* These fail unless HM_NATIVE. */
PetscErrorCode HmNativeStart(int *ordinal);
void *HmNativeStream(void);
PetscErrorCode HmNativeGetArray(Vec v, hm_access access, PetscScalar **array);
PetscErrorCode HmNativeRestoreArray(Vec v, hm_access access, PetscScalar **array);
typedef enum { HM_PLACE_ARRAY, HM_REPLACE_ARRAY, HM_RESET_ARRAY } HmPlacement;
PetscErrorCode HmNativePlaceArray(Vec v, HmPlacement placement, const PetscScalar *array);

/* Whether A is one of PETSc's own dense matrices on our device, and is not bound to the host. */
PetscBool HmDenseIsNative(Mat A);
/* Its device array, which counts as used with that access. Work on PETSc's stream may follow. */
PetscErrorCode HmNativeUseDenseArray(Mat A, hm_access access, PetscScalar **array);

PetscErrorCode HmLogDeviceFlops(PetscLogDouble flops);

/* Whether the viewer asks for a description in text, with no entries. */
PetscErrorCode HmViewerWantsSummary(PetscViewer viewer, PetscBool *summary);

/* Hangs `data`, from PetscMalloc(), on an object under a name. When the last object that shares it is gone,
   `destroy` (if any) frees what it holds, and it is freed. */
PetscErrorCode HmAttach(PetscObject object, const char name[], void *data, PetscErrorCode (*destroy)(void *));
/* `data` is the address of a pointer, which becomes NULL if nothing has that name. */
PetscErrorCode HmAttached(PetscObject object, const char name[], void *data);
PetscErrorCode HmShareAttachment(PetscObject from, const char name[], PetscObject to);

/* Whether the PETSc in this process is the one that hipmat was compiled for; if not, `message` names both.
   It is safe to call into any PETSc. */
int HmPetscMatches(char *message, size_t size);
