/* Emulated device memory: blocks cut from the arena, with a guard band of NaN around each. */
#include "device/device.h"
#include "emulator.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, bytes) ((void)0)
#endif

namespace hm::emu
{
namespace
{
constexpr size_t guard_bytes = 256;
constexpr int nan_byte = 0xff;

Arena arena;
size_t used_bytes, limit_bytes;
std::map<char *, size_t> blocks; /* address to the size asked for */
std::map<char *, size_t> holes;

size_t span_of(size_t bytes) { return (bytes + 3 * guard_bytes - 1) / guard_bytes * guard_bytes; }
size_t capacity() { return limit_bytes ? limit_bytes : arena.bytes; }

void start_arena()
{
  if (arena.begin) return;
  arena = map_arena();
  holes[arena.begin] = arena.bytes;
}

void add_hole(char *begin, size_t bytes)
{
  auto next = holes.lower_bound(begin);
  if (next != holes.end() && next->first == begin + bytes) {
    bytes += next->second;
    next = holes.erase(next);
  }
  if (next != holes.begin() && std::prev(next)->first + std::prev(next)->second == begin)
    std::prev(next)->second += bytes;
  else holes[begin] = bytes;
}

bool untouched(const char *begin, const char *end)
{
  return std::all_of(begin, end, [](char byte) { return byte == (char)nan_byte; });
}
} // namespace

bool inside_one_block(const void *pointer, size_t bytes)
{
  char *begin = const_cast<char *>(static_cast<const char *>(pointer));
  const auto after = blocks.upper_bound(begin);
  return after != blocks.begin() && begin + bytes <= std::prev(after)->first + std::prev(after)->second;
}
} // namespace hm::emu

using namespace hm::emu;

bool hm_is_device_pointer(const void *pointer) { return inside_one_block(pointer, 1); }
void hm_emu_limit_memory(size_t bytes) { limit_bytes = bytes; }

void hm_emu_poison(void *data, size_t bytes, hipStream_t stream)
{
  enqueue(stream, [=] { memset(data, nan_byte, bytes); });
}

hipError_t hipMalloc(void **pointer, size_t bytes)
{
  start_arena();
  const size_t span = span_of(bytes);
  const auto hole = std::find_if(holes.begin(), holes.end(), [=](auto &h) { return h.second >= span; });
  if (fault_strikes() || hole == holes.end() || used_bytes + bytes > capacity()) return fail(hipErrorOutOfMemory);
  char *begin = hole->first;
  if (hole->second > span) holes[begin + span] = hole->second - span;
  holes.erase(hole);
  use_arena_up_to(begin + span);
  open_memory(true);
  ASAN_UNPOISON_MEMORY_REGION(begin, span);
  memset(begin, nan_byte, span);
  ASAN_POISON_MEMORY_REGION(begin, span);
  ASAN_UNPOISON_MEMORY_REGION(begin + guard_bytes, bytes);
  open_memory(false);
  blocks[begin + guard_bytes] = bytes;
  *pointer = begin + guard_bytes;
  used_bytes += bytes;
  live_objects++;
  return hipSuccess;
}

hipError_t hipFree(void *pointer)
{
  if (!pointer) return hipSuccess;
  const auto block = blocks.find(static_cast<char *>(pointer));
  if (block == blocks.end()) return fail(hipErrorInvalidValue);
  hipDeviceSynchronize();
  char *begin = block->first - guard_bytes;
  const size_t span = span_of(block->second);
  open_memory(true);
  ASAN_UNPOISON_MEMORY_REGION(begin, span);
  if (!untouched(begin, block->first) || !untouched(block->first + block->second, begin + span))
    die("a kernel wrote outside a block of device memory");
  ASAN_POISON_MEMORY_REGION(begin, span);
  open_memory(false);
  used_bytes -= block->second;
  blocks.erase(block);
  add_hole(begin, span);
  live_objects--;
  return hipSuccess;
}

hipError_t hipHostMalloc(void **pointer, size_t bytes, unsigned /*flags*/)
{
  if (fault_strikes() || !(*pointer = malloc(bytes))) return fail(hipErrorOutOfMemory);
  memset(*pointer, nan_byte, bytes);
  live_objects++;
  return hipSuccess;
}

hipError_t hipHostFree(void *pointer)
{
  hipDeviceSynchronize();
  free(pointer);
  live_objects--;
  return hipSuccess;
}

hipError_t hipMemGetInfo(size_t *available, size_t *total)
{
  start_arena();
  *total = capacity();
  *available = *total - std::min(*total, used_bytes);
  return hipSuccess;
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t stream)
{
  if (inside_one_block(to, bytes) != (kind != hipMemcpyDeviceToHost) ||
      inside_one_block(from, bytes) != (kind != hipMemcpyHostToDevice))
    return fail(hipErrorInvalidValue);
  if (fault_strikes()) return fail(hipErrorUnknown);
  enqueue(stream, [=] { memcpy(to, from, bytes); });
  return hipSuccess;
}

hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind)
{
  const hipError_t error = bytes ? hipMemcpyAsync(to, from, bytes, kind, nullptr) : hipSuccess;
  return error == hipSuccess ? hipStreamSynchronize(nullptr) : error;
}

hipError_t hipMemsetAsync(void *to, int byte, size_t bytes, hipStream_t stream)
{
  if (!inside_one_block(to, bytes)) return fail(hipErrorInvalidValue);
  if (fault_strikes()) return fail(hipErrorUnknown);
  enqueue(stream, [=] { memset(to, byte, bytes); });
  return hipSuccess;
}
