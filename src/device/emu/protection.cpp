/* The addresses of emulated device memory, which the host cannot touch. */
#include "emulator.hpp"

#include <algorithm>
#include <sys/mman.h>
#include <unistd.h>

namespace hm::emu
{
namespace
{
/* Without keys, each switch visits every page in use, so they had better be large. */
constexpr size_t large_page = size_t{1} << 21;

char *arena;
size_t top;              /* the end of the part that has ever been used */
int protection_key = -1; /* switches access in a few cycles, where the processor has such keys */
} // namespace

Arena map_arena()
{
  const size_t bytes = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / large_page * large_page;
  void *mapped = mmap(nullptr, bytes + large_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) die("cannot reserve address space for device memory");
  arena = static_cast<char *>(mapped) + -(uintptr_t)mapped % large_page;
  (void)madvise(arena, bytes, MADV_HUGEPAGE);

  protection_key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
  if (protection_key >= 0 && pkey_mprotect(arena, bytes, PROT_READ | PROT_WRITE, protection_key)) protection_key = -1;
  return {arena, bytes};
}

void use_arena_up_to(const char *end)
{
  top = std::max(top, ((size_t)(end - arena) + large_page - 1) / large_page * large_page);
}

void open_memory(bool open)
{
  const int failed = protection_key >= 0 ? pkey_set(protection_key, open ? 0 : PKEY_DISABLE_ACCESS)
                                         : top && mprotect(arena, top, open ? PROT_READ | PROT_WRITE : PROT_NONE);
  if (failed) die("cannot change the protection of device memory");
}
} // namespace hm::emu
