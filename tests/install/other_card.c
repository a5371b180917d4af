/* Preloaded, this poses as the HIP runtime of a machine with one card, of a kind that hipmat is never built for. */
#include <hip/hip_runtime_api.h>

hipError_t hipGetDeviceCount(int *count)
{
  *count = 1;
  return hipSuccess;
}

hipError_t hipSetDevice(int deviceId) { return deviceId == 0 ? hipSuccess : hipErrorInvalidDevice; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t *prop, int deviceId)
{
  *prop = (hipDeviceProp_t){.gcnArchName = "gfx803:xnack-", .warpSize = 64};
  return hipSetDevice(deviceId);
}
