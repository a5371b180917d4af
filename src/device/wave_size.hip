#include "device/wave_size.h"

#include "device/grid.hpp"

using namespace hm;

namespace
{
constexpr int widest_wave = 64;

struct Finding {
  uint64_t lanes; /* a bit for each */
  int compiled_for;
};

__global__ void measure_wave(Finding *finding)
{
  const uint64_t lanes = hm::ballot(true);
  if (thread_in_block() == 0) *finding = {lanes, wave_size()};
}

hm_status compare(Finding *finding, int reported)
{
  HM_TRY(launch("wave size", {1, widest_wave}, measure_wave, finding));
  HM_TRY(hm_synchronize());

  const int running = __builtin_popcountll(finding->lanes);
  if (finding->compiled_for == reported && running == reported) return HM_OK;
  return hm_fail(HM_ERROR_DEVICE,
                 "The kernels assume wavefronts of %d lanes and run with %d, and the %s reports %d. "
                 "Build for that architecture by name, and without -mwavefrontsize64",
                 finding->compiled_for, running, hm_device()->architecture, reported);
}
} // namespace

hm_status hm_check_wave_size(int reported)
{
  Finding *finding = nullptr;
  HM_TRY(hm_pinned_alloc(sizeof *finding, &finding));
  const hm_status status = compare(finding, reported);
  return hm_first_failure(status, hm_pinned_free(&finding));
}
