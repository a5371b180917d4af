/* A block's shared memory. Kernels address one copy, so a block that is set aside takes its contents along. */
#pragma once

#include <cstddef>
#include <vector>

namespace hm::emu
{
constexpr size_t max_shared_bytes = size_t{48} * 1024;

/* Fills that much of dynamic_shared() with NaN. */
void clear_dynamic_shared(size_t bytes);

class SharedMemory
{
  std::vector<char> declared, dynamic;

public:
  void save(size_t dynamic_size);
  void restore() const;
};
} // namespace hm::emu
