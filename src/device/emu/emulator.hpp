/* What the parts of the emulator share. */
#pragma once

#include "backend.h"

#include <functional>

namespace hm::emu
{
struct Index {
  unsigned x;
};
extern Index thread_index, block_index, block_size, grid_size;
extern int wavefront;
extern long live_objects;

/* Sets the error that hipGetLastError() reports, and returns it. */
hipError_t fail(hipError_t error);
bool fault_strikes();
[[noreturn]] void die(const char *why);

void enqueue(hipStream_t stream, std::function<void()> work);

/* Device memory lies in one arena, and is readable only while queued work runs. */
struct Arena {
  char *begin;
  size_t bytes;
};
Arena map_arena();
void use_arena_up_to(const char *end);
void open_memory(bool open);
bool inside_one_block(const void *pointer, size_t bytes);

hipError_t launch(unsigned blocks, unsigned threads, size_t shared_bytes, hipStream_t stream,
                  std::function<void()> kernel);
bool grid_is_legal(unsigned blocks, unsigned threads, size_t shared_bytes);
void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, const std::function<void()> &kernel);
void release_fibers();

/* For the running kernel thread. */
void block_barrier();
void wave_barrier();
void yield();
uint64_t exchange(uint64_t mine, int lane_mask);
uint64_t ballot(bool condition);
int wave_least(int value);
void *dynamic_shared();
} // namespace hm::emu
