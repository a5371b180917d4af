/* Kernels that scripts/check-kernel-resources must refuse, and one that it must not. They are never run. */
#include "device/grid.hpp"

using namespace hm;

__global__ void indexes_a_local_array(int *numbers)
{
  int local[256];
  for (int i = 0; i < numbers[0]; i++) local[i] = numbers[i + thread_in_block()];
  numbers[thread_in_block()] = local[numbers[thread_in_block()]];
}

__global__ void loads_from_either_memory(int *numbers)
{
  const int *from = numbers[thread_in_block()] ? numbers : static_cast<int *>(dynamic_shared());
  numbers[thread_in_block()] = from[1];
}

__global__ void releases_in_a_loop(int count, int *numbers)
{
  for (int i = 0; i < count; i++) {
    numbers[i] = i;
    release_fence();
  }
}

__global__ void releases_after_a_loop(int count, int *numbers)
{
  for (int i = 0; i < count; i++) {
    numbers[i] = i;
    __syncthreads();
  }
  release_fence();
}
