/* Runs a kernel, each thread on a fiber of its own. Blocks start in a seeded random order, and two are resident at a
   time and take turns, since hardware promises no more than that a block which has started keeps running. */
#include "emulator.hpp"
#include "fiber.hpp"
#include "shared_memory.hpp"

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

namespace hm::emu
{
Index thread_index, block_index, block_size, grid_size;
int wavefront = 64;

namespace
{
constexpr unsigned max_threads = 1024;
/* Not a power of two, or the tops of all stacks would share a few cache sets. */
constexpr size_t stack_bytes = size_t{64} * 1024 + 320;
/* A block that has waited for this many rounds probably waits for another block. */
constexpr int rounds_per_turn = 4;
/* No kernel here waits this often for a result that a running wavefront is about to give. */
constexpr int max_idle_turns = 4096;
/* One barrier in this many ends a block's turn. Each switch copies the shared memory. */
constexpr unsigned barriers_per_turn = 8;

enum State { ready, at_wave_barrier, at_block_barrier, yielded, finished, state_count };

struct Fiber {
  Context context;
  State state;
  unsigned exchanges;
  uint64_t offered[2]; /* alternating, so that a lane can offer again before all others have read */
};

/* The place of one resident block. */
struct Unit {
  Fiber fibers[max_threads];
  std::unique_ptr<char[]> stacks;
  unsigned prepared, block;
  bool busy;
  SharedMemory shared;
};

Unit units[2];
Fiber *fibers;           /* of the unit whose turn it is */
std::minstd_rand chance; // NOLINT(cert-msc32-c,cert-msc51-cpp): runs are meant to repeat
Context scheduler;
const std::function<void()> *current_kernel;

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

void start_block(Unit &unit, unsigned block, size_t shared_bytes)
{
  if (!unit.stacks) unit.stacks.reset(new char[max_threads * stack_bytes]);
  for (unsigned &t = unit.prepared; t < block_size.x; t++)
    prepare_context(&unit.fibers[t].context, &unit.stacks[t * stack_bytes], stack_bytes, fiber_main);

  for (unsigned t = 0; t < block_size.x; t++) {
    unit.fibers[t].state = ready;
    unit.fibers[t].exchanges = 0;
  }
  unit.block = block;
  unit.busy = true;
  clear_dynamic_shared(shared_bytes);
}

/* Runs the unit's block for a while, and returns why it stopped. */
State take_turn(Unit &unit)
{
  fibers = unit.fibers;
  block_index.x = unit.block;
  for (int idle_rounds = 0; idle_rounds < rounds_per_turn;) {
    int count[state_count] = {};
    /* Last wavefront first: code that leans on their order without a barrier then goes wrong. */
    for (unsigned end = block_size.x; end; end -= (unsigned)wavefront) count[run_wave(end - (unsigned)wavefront)]++;
    if (count[yielded]) {
      idle_rounds++;
      continue;
    }
    if (!count[at_block_barrier]) return finished;

    for (unsigned t = 0; t < block_size.x; t++) {
      if (fibers[t].state != at_block_barrier) die("only some threads of a block reached a barrier");
      fibers[t].state = ready;
    }
    if (chance() % barriers_per_turn == 0) return at_block_barrier;
  }
  return yielded;
}
} // namespace

bool grid_is_legal(unsigned blocks, unsigned threads, size_t shared_bytes)
{
  const bool whole_waves = threads && threads % (unsigned)wavefront == 0;
  return blocks && whole_waves && threads <= max_threads && shared_bytes <= max_shared_bytes;
}

void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, const std::function<void()> &kernel)
{
  std::vector<unsigned> waiting(blocks);
  std::iota(waiting.begin(), waiting.end(), 0U);
  std::shuffle(waiting.begin(), waiting.end(), chance);
  current_kernel = &kernel;
  grid_size.x = blocks;
  block_size.x = threads;

  Unit *unit = units, *other = units + 1;
  for (int idle_turns = 0; unit->busy || !waiting.empty();) {
    if (!unit->busy) {
      start_block(*unit, waiting.back(), shared_bytes);
      waiting.pop_back();
    }

    const State stop = take_turn(*unit);
    unit->busy = stop != finished;
    idle_turns = stop == yielded ? idle_turns + 1 : 0;
    if (idle_turns == max_idle_turns) die("a kernel waits for a result that no running thread will give");

    const bool switches = other->busy || (unit->busy && !waiting.empty());
    if (!switches) continue;
    if (unit->busy) unit->shared.save(shared_bytes);
    if (other->busy) other->shared.restore();
    std::swap(unit, other);
  }
}

void release_fibers()
{
  for (Unit &unit : units) {
    unit.stacks.reset();
    unit.prepared = 0;
  }
}

void block_barrier() { suspend(at_block_barrier); }
void wave_barrier() { suspend(at_wave_barrier); }
void yield() { suspend(yielded); }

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

void hm_emu_set_seed(unsigned seed) { hm::emu::chance.seed(seed + 1); }
