/* The emulator's errors, the faults that tests inject, and its count of objects. */
#include "emulator.hpp"

#include <cstdio>
#include <cstdlib>

namespace hm::emu
{
long live_objects;

namespace
{
hipError_t last_error;
long calls_until_fault = -1;
bool fault_struck;
} // namespace

hipError_t fail(hipError_t error) { return last_error = error; }

bool fault_strikes()
{
  if (calls_until_fault < 0 || calls_until_fault-- > 0) return false;
  return fault_struck = true;
}

void die(const char *why)
{
  (void)fprintf(stderr, "hipmat emulator: %s\n", why);
  abort();
}
} // namespace hm::emu

using namespace hm::emu;

long hm_emu_live_objects(void) { return live_objects; }

int hm_emu_fail_after(long calls)
{
  const bool struck = fault_struck;
  calls_until_fault = calls;
  fault_struck = false;
  return struck;
}

hipError_t hipGetLastError(void)
{
  const hipError_t error = last_error;
  last_error = hipSuccess;
  return error;
}

const char *hipGetErrorString(hipError_t error)
{
  static const char *const text[] = {"no error", "invalid argument", "out of memory", "not ready", "injected fault"};
  return text[error];
}
