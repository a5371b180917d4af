/* hm_scalar under the name that hipSPARSE gives it. */
#pragma once

#if HM_COMPLEX
#define HM_VENDOR_SCALAR (HM_SINGLE ? HIP_C_32F : HIP_C_64F)
#else
#define HM_VENDOR_SCALAR (HM_SINGLE ? HIP_R_32F : HIP_R_64F)
#endif
