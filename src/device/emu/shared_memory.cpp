#include "shared_memory.hpp"

#include "emulator.hpp"

#include <algorithm>
#include <link.h>

namespace hm::emu
{
namespace
{
alignas(16) char dynamic_bytes[max_shared_bytes];

struct Range {
  char *begin, *end;
};

/* Variables that kernels declare __shared__ are thread-local, which makes the linker put them all together. The few
   others among them do not change while a kernel runs. */
Range declared_variables()
{
  static thread_local Range range;
  if (range.begin) return range;

  const auto find_own_module = [](dl_phdr_info *module, size_t, void *found) {
    for (int h = 0; h < module->dlpi_phnum; h++) {
      char *const begin = static_cast<char *>(module->dlpi_tls_data);
      if (module->dlpi_phdr[h].p_type != PT_TLS || !begin) continue;

      char *const end = begin + module->dlpi_phdr[h].p_memsz;
      if (found >= begin && found < end) *static_cast<Range *>(found) = {begin, end};
    }
    return 0;
  };
  dl_iterate_phdr(find_own_module, &range);
  if (!range.begin) die("the thread-local storage that serves as shared memory was not found");
  return range;
}
} // namespace

void *dynamic_shared() { return dynamic_bytes; }
void clear_dynamic_shared(size_t bytes) { std::fill_n(dynamic_bytes, bytes, '\xff'); }

void SharedMemory::save(size_t dynamic_size)
{
  const Range range = declared_variables();
  declared.assign(range.begin, range.end);
  dynamic.assign(dynamic_bytes, dynamic_bytes + dynamic_size);
}

void SharedMemory::restore() const
{
  std::copy(declared.begin(), declared.end(), declared_variables().begin);
  std::copy(dynamic.begin(), dynamic.end(), dynamic_bytes);
}
} // namespace hm::emu
