#include "sparse/sell/choice.h"

#include "sparse/sell/sell.h"

#include <math.h>

enum {
  /* A thread's share of a row. Below the first, a thread has too few loads in flight; above the second, one thread's
     row outlasts the rest of a large multiply. */
  SHORTEST_SHARE = 8,
  LONGEST_SHARE = 128,
  MOST_THREADS_PER_ROW = 8,
  /* With fewer rounds of resident threads than this, the device idles noticeably during the last round. */
  ROUNDS_WANTED = 2,
  /* From this mean length a wavefront per row wastes few lanes, and reads x more compactly than a slice does. */
  WIDE_ROW = 256,
  SORT_WINDOW = 512,
  BLOCK_PER_SLICE_THREADS = 512,
  LARGEST_BLOCK = 1024,
  /* What memory moves for a gather that misses the cache; and what one more pass over a row costs, in the same unit. */
  MISS_BYTES = 64,
  PASS_BYTES = 4 * sizeof(hm_scalar) + 16,
};

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
  return value < low ? low : value > high ? high : value;
}

/* Scattered gathers miss the cache once x outgrows it. Panels of columns that fit cure that, for a pass over y each. */
static int choose_panels(const hm_row_statistics *s, const hm_target *target)
{
  const double x_bytes = (double)s->columns * sizeof(hm_scalar), cache = (double)target->x_cache_bytes;
  const double misses = s->scattered * (double)s->entries, rows = (double)(s->rows - s->empty_rows);
  double least = INFINITY;
  int best = 1;
  for (int panels = 1; panels <= HM_MAX_PANELS; panels++) {
    /* A pass that visits only a few rows reads and writes a line of y for each. */
    const double passes = fmin(rows * (panels - 1) * PASS_BYTES, 2 * misses * MISS_BYTES);
    const double bytes = misses * fmax(0, 1 - panels * cache / x_bytes) * MISS_BYTES + passes;
    if (bytes >= least) continue;
    least = bytes;
    best = panels;
  }
  return best;
}

/* More threads per row, while the device has room for them and each still gets a fair share. */
static int choose_threads_per_row(double rows, double mean, const hm_target *target)
{
  int threads = 1;
  while (threads < MOST_THREADS_PER_ROW) {
    const double rounds = rows * threads / (double)target->resident_threads;
    if (rounds >= ROUNDS_WANTED || mean / threads <= (rounds < 0.5 ? SHORTEST_SHARE : 4 * SHORTEST_SHARE)) break;
    threads *= 2;
  }
  return threads;
}

static int threads_of_kernel(int kernel, int height, int wavefront, int block_y)
{
  if (kernel < HM_KERNEL_WAVE_PER_SLICE) return 1 << (kernel - 1);
  const int team = kernel == HM_KERNEL_BLOCK_PER_SLICE ? BLOCK_PER_SLICE_THREADS / (block_y ? block_y : 2) : wavefront;
  return team > height ? team / height : 1;
}

static void choose_launch(const hm_target *target, const hm_sell_request *request, int threads_per_row,
                          hm_sell_choice *c)
{
  const int wavefront = target->wavefront;
  c->height = request->height ? request->height : wavefront;
  c->kernel = request->kernel;
  if (!c->kernel) {
    const int filling = threads_of_kernel(HM_KERNEL_WAVE_PER_SLICE, c->height, wavefront, 0);
    c->kernel = threads_per_row <= filling ? HM_KERNEL_WAVE_PER_SLICE : 1 + __builtin_ctz((unsigned)threads_per_row);
  }
  c->threads_per_row = threads_of_kernel(c->kernel, c->height, wavefront, request->block_y);
  c->block_threads = target->block_threads;
  if (c->kernel == HM_KERNEL_BLOCK_PER_SLICE) c->block_threads = BLOCK_PER_SLICE_THREADS;
  else if (request->block_y) c->block_threads = (int)clamp((int64_t)request->block_y * wavefront, 0, LARGEST_BLOCK);
  c->chunk_columns = (request->chunk_size ? request->chunk_size : 1024) / c->height;
  c->chunks_per_block = request->chunks_per_block ? request->chunks_per_block : c->block_threads / wavefront;
}

hm_sell_choice hm_sell_choose(const hm_row_statistics *s, const hm_target *target, const hm_sell_request *request)
{
  hm_sell_choice c = {0};
  c.panels = request->panels ? request->panels : choose_panels(s, target);
  c.sort_window = request->sort_window ? request->sort_window : SORT_WINDOW;

  const double rows = (double)(s->rows - s->empty_rows), mean = s->mean_row / c.panels;
  choose_launch(target, request, choose_threads_per_row(rows, mean, target), &c);

  /* The entries that each resident thread would get if the work were even. */
  const int64_t even_share = s->entries / c.panels / target->resident_threads;
  const int64_t share = clamp(even_share, 2 * (int64_t)SHORTEST_SHARE, LONGEST_SHARE);
  int64_t long_row = share * c.threads_per_row;
  const bool fills_device = rows * c.threads_per_row >= (double)target->resident_threads;
  const bool wide = mean >= WIDE_ROW && s->repeated < 0.5;
  if (wide) long_row = clamp(long_row, 0, WIDE_ROW / 2);
  else if (fills_device || mean <= (double)long_row || c.threads_per_row < MOST_THREADS_PER_ROW)
    long_row = clamp((int64_t)(2 * mean), long_row, INT32_MAX);
  /* A kernel that was asked for gets the typical rows, whatever their length. */
  if (request->kernel || request->height) long_row = clamp((int64_t)(4 * mean), long_row, INT32_MAX);
  c.long_row = (int)clamp(request->long_row ? request->long_row : long_row, 1, HM_MAX_WIDTH);
  /* Joining a row's parts is costly, so segments are short only where a long one would outlast the rest. */
  c.segment_length = (int)clamp(even_share / 3, 1, 8) * SHORTEST_SHARE * target->wavefront;
  return c;
}

/* With scattered gathers the cache's rate of requests is the limit. Slices would sort uneven rows, which scatters the
   stores to y as well. */
bool hm_prefers_tiles(const hm_row_statistics *s, const hm_sell_request *request, const hm_sell_choice *c)
{
  const bool asked = request->kernel || request->height || request->block_y || request->long_row ||
                     request->sort_window || request->panels;
  return !asked && c->panels == 1 && s->distant > 0.5 && s->row_deviation > s->mean_row / 2;
}

const char *hm_kernel_name(int kernel)
{
  static const char *const names[] = {"automatic",          "thread per row",      "2 threads per row",
                                      "4 threads per row",  "8 threads per row",   "16 threads per row",
                                      "32 threads per row", "wavefront per slice", "equal chunks",
                                      "block per slice",    "tiles of entries"};
  return names[kernel];
}
