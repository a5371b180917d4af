/* Runs a kernel: blocks one after the other, and each thread of a block on a fiber of its own. */
#include "emulator.hpp"
#include "fiber.hpp"

#include <cstring>
#include <memory>
#include <vector>

namespace hm::emu
{
Index thread_index, block_index, block_size, grid_size;
int wavefront = 64;

namespace
{
constexpr unsigned max_threads = 1024;
constexpr size_t max_shared_bytes = size_t{48} * 1024;
/* Not a power of two, or the tops of all stacks would share a few cache sets. */
constexpr size_t stack_bytes = size_t{64} * 1024 + 320;
/* No kernel here waits this often for a result that an earlier wavefront is about to give. */
constexpr long max_idle_rounds = 1000000;

enum State { ready, at_wave_barrier, at_block_barrier, yielded, finished, state_count };

struct Fiber {
  Context context;
  State state;
  unsigned exchanges;
  uint64_t offered[2]; /* alternating, so that a lane can offer again before all others have read */
};

Fiber fibers[max_threads];
std::unique_ptr<char[]> stacks;
unsigned prepared;
Context scheduler;
const std::function<void()> *current_kernel;
alignas(16) char shared_memory[max_shared_bytes];

void suspend(State state)
{
  Fiber &fiber = fibers[thread_index.x];
  fiber.state = state;
  hm_emu_switch(&fiber.context, &scheduler);
}

void fiber_main()
{
  for (;;) {
    (*current_kernel)();
    suspend(finished);
  }
}

/* Runs a wavefront until it ends or must wait for another one, and returns why it stopped. */
State run_wave(unsigned first)
{
  const unsigned end = first + (unsigned)wavefront;
  for (;;) {
    int count[state_count] = {};
    for (unsigned t = first; t < end; t++) {
      if (fibers[t].state == ready || fibers[t].state == yielded) {
        thread_index.x = t;
        hm_emu_switch(&scheduler, &fibers[t].context);
      }
      count[fibers[t].state]++;
    }
    if (count[yielded]) return yielded;
    if (!count[at_wave_barrier]) return count[at_block_barrier] ? at_block_barrier : finished;
    if (count[at_wave_barrier] != wavefront) die("only some lanes of a wavefront reached a shuffle or wave barrier");
    for (unsigned t = first; t < end; t++) fibers[t].state = ready;
  }
}

void run_block()
{
  for (unsigned t = 0; t < block_size.x; t++) {
    fibers[t].state = ready;
    fibers[t].exchanges = 0;
  }
  for (long idle_rounds = 0; idle_rounds < max_idle_rounds;) {
    int count[state_count] = {};
    /* Last wavefront first: code that leans on their order without a barrier then goes wrong. */
    for (unsigned end = block_size.x; end; end -= (unsigned)wavefront) count[run_wave(end - (unsigned)wavefront)]++;
    if (count[yielded]) {
      idle_rounds++;
      continue;
    }
    if (!count[at_block_barrier]) return;
    for (unsigned t = 0; t < block_size.x; t++) {
      if (fibers[t].state != at_block_barrier) die("only some threads of a block reached a barrier");
      fibers[t].state = ready;
    }
  }
  die("a kernel waits for a result that no running thread will give");
}
} // namespace

bool grid_is_legal(unsigned blocks, unsigned threads, size_t shared_bytes)
{
  const bool whole_waves = threads && threads % (unsigned)wavefront == 0;
  return blocks && whole_waves && threads <= max_threads && shared_bytes <= max_shared_bytes;
}

void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, const std::function<void()> &kernel)
{
  if (!stacks) stacks.reset(new char[max_threads * stack_bytes]);
  for (; prepared < threads; prepared++)
    prepare_context(&fibers[prepared].context, &stacks[prepared * stack_bytes], stack_bytes, fiber_main);
  current_kernel = &kernel;
  grid_size.x = blocks;
  block_size.x = threads;
  for (block_index.x = 0; block_index.x < blocks; block_index.x++) {
    memset(shared_memory, 0xff, shared_bytes);
    run_block();
  }
}

void release_fibers()
{
  stacks.reset();
  prepared = 0;
}

void block_barrier() { suspend(at_block_barrier); }
void wave_barrier() { suspend(at_wave_barrier); }
void yield() { suspend(yielded); }
void *dynamic_shared() { return shared_memory; }

uint64_t exchange(uint64_t mine, int lane_mask)
{
  const unsigned thread = thread_index.x, slot = fibers[thread].exchanges++ % 2;
  if (lane_mask >= wavefront) die("a shuffle reaches outside its wavefront");
  fibers[thread].offered[slot] = mine;
  wave_barrier();
  return fibers[thread ^ (unsigned)lane_mask].offered[slot];
}

namespace
{
/* The wavefront's lanes resume in order, so the first joins the offers for all. */
template <class Join>
uint64_t join_offers(uint64_t mine, Join join)
{
  const unsigned first = thread_index.x & ~(unsigned)(wavefront - 1), slot = fibers[thread_index.x].exchanges % 2;
  static uint64_t joined;
  exchange(mine, 0);
  if (thread_index.x != first) return joined;

  joined = mine;
  for (unsigned lane = 1; lane < (unsigned)wavefront; lane++)
    joined = join(joined, fibers[first + lane].offered[slot], lane);
  return joined;
}
} // namespace

uint64_t ballot(bool condition)
{
  return join_offers(condition, [](uint64_t votes, uint64_t vote, unsigned lane) { return votes | vote << lane; });
}

int wave_least(int value)
{
  return (int)join_offers((uint64_t)value, [](uint64_t a, uint64_t b, unsigned) { return (int)b < (int)a ? b : a; });
}
} // namespace hm::emu
