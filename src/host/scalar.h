/* The number types of the layers that do not know PETSc. The build sets them to match PetscScalar and PetscInt. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#if HM_SINGLE
typedef float hm_real;
#else
typedef double hm_real;
#endif

/* An index in a host array. Indices on the device are always int32_t. */
#if HM_INDEX64
typedef int64_t hm_index;
#else
typedef int32_t hm_index;
#endif

/* C and C++ spell a complex number differently, so scalars cross between them by pointer only. */
#if !HM_COMPLEX
typedef hm_real hm_scalar;
#elif defined(__cplusplus)
struct alignas(2 * sizeof(hm_real)) hm_scalar {
  hm_real re, im;
};
#elif HM_SINGLE
typedef float _Complex hm_scalar;
#else
typedef double _Complex hm_scalar;
#endif

#ifdef __cplusplus
#define HM_API extern "C"
#else
#define HM_API extern
#endif
