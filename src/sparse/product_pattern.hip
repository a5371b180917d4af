/* The pattern of a product, in two passes: one counts each row's columns, the other lists them. A pass tries every
   row with a small hash table, the rows that overflow it with a wavefront's, and what is left with a bitmap. So the
   time follows the number of terms, and no table is in global memory. */
#include "primitives/reduce.hpp"
#include "sparse/product.h"

namespace hm
{
namespace
{
constexpr int slots_per_lane = 16;
/* A table that needs more is so full that the next size is quicker. */
constexpr int most_probes = 24;
constexpr int bitmap_words = 8192;
constexpr int32_t no_column = INT32_MAX;

/* While c.column is NULL, the pass writes the length of row i to c.start[i]. */
struct Pass {
  hm_csr a, b, c;
  const int32_t *rows; /* NULL for all */
  int32_t row_count;
  uint8_t *overflowed; /* by row */
};

/* The slots of a group of lanes. Each lane's own are a column of the block's array, which spreads them over banks. */
struct Table {
  int32_t *first;
  int lane_bits;

  HM_DEVICE int32_t &operator[](int slot) const
  {
    return first[(slot >> lane_bits) * default_block + (slot & ((1 << lane_bits) - 1))];
  }

  HM_DEVICE bool insert(int32_t column) const
  {
    const int last = (slots_per_lane << lane_bits) - 1;
    int slot = (int)((uint32_t)column * 2654435761U >> 16) & last;
    for (int probe = 0; probe < most_probes; probe++, slot = (slot + 1) & last) {
      int32_t found = (*this)[slot];
      if (found == no_column) found = atomicCAS(&(*this)[slot], no_column, column);
      if (found == column || found == no_column) return true;
    }
    return false;
  }
};

/* The group's lanes form teams of `team`, and each team takes a row of B at a time. */
HM_DEVICE bool insert_terms(const Pass &pass, int32_t row, Table table, int member, int team)
{
  const int teams = (1 << table.lane_bits) / team;
  for (int64_t e = (int64_t)pass.a.start[row] + member / team; e < pass.a.start[row + 1]; e += teams) {
    const int32_t k = pass.a.column[e], end = pass.b.start[k + 1];
    for (int64_t q = (int64_t)pass.b.start[k] + (member & (team - 1)); q < end; q += team)
      if (!table.insert(pass.b.column[q])) return false;
  }
  return true;
}

__global__ void __launch_bounds__(default_block) rows_by_hashing(Pass pass, int lane_bits, int team)
{
  constexpr int overflow_mark = 1 << 20;
  __shared__ int32_t slots[slots_per_lane * default_block];
  const int lanes = 1 << lane_bits, member = thread_in_block() & (lanes - 1);
  const int64_t number = thread_in_grid() >> lane_bits;
  const bool active = number < pass.row_count;
  const int32_t row = active && pass.rows ? pass.rows[number] : (int32_t)number;
  const Table table = {slots + thread_in_block() - member, lane_bits};

  HM_UNROLL for (int s = 0; s < slots_per_lane; s++) slots[s * default_block + thread_in_block()] = no_column;
  wave_barrier();
  int found = active && !insert_terms(pass, row, table, member, team) ? overflow_mark : 0;
  wave_barrier();

  int32_t mine[slots_per_lane];
  HM_UNROLL for (int s = 0; s < slots_per_lane; s++) mine[s] = slots[s * default_block + thread_in_block()];
  HM_UNROLL for (int s = 0; s < slots_per_lane; s++) found += mine[s] != no_column;
  int place;
  const int length = group_sum(found, lanes, &place);
  const bool fits = active && length < overflow_mark;
  if (active && member == 0) pass.overflowed[row] = !fits;
  if (!pass.c.column) {
    if (fits && member == 0) pass.c.start[row] = length;
    return;
  }

  /* The columns move to the front of the table; each then goes behind as many as are smaller. */
  wave_barrier();
  HM_UNROLL for (int s = 0; s < slots_per_lane; s++) if (fits && mine[s] != no_column) table[place++] = mine[s];
  wave_barrier();
  for (int s = member; fits && s < length; s += lanes) {
    const int32_t column = table[s];
    int smaller_ones = 0;
    for (int other = 0; other < length; other++) smaller_ones += table[other] < column;
    pass.c.column[pass.c.start[row] + smaller_ones] = column;
  }
}

/* Sets the bits of the columns from `low` on, and returns the least of this thread's that lie past the bitmap. */
HM_DEVICE int32_t mark_terms(const Pass &pass, int32_t row, int32_t low, unsigned *bitmap)
{
  int32_t next = no_column;
  for (int64_t e = (int64_t)pass.a.start[row] + wave_in_block(); e < pass.a.start[row + 1]; e += waves_per_block()) {
    const int32_t k = pass.a.column[e], end = pass.b.start[k + 1];
    for (int64_t q = (int64_t)pass.b.start[k] + lane(); q < end; q += wave_size()) {
      const int32_t bit = pass.b.column[q] - low;
      if (bit >= 32 * bitmap_words) next = smaller(next, low + bit);
      else if (bit >= 0 && !(bitmap[bit / 32] >> bit % 32 & 1)) atomicOr(bitmap + bit / 32, 1U << bit % 32);
    }
  }
  return next;
}

/* A block per row, which moves the bitmap along the columns. */
__global__ void __launch_bounds__(default_block) rows_by_bitmap(Pass pass)
{
  constexpr int words_per_thread = bitmap_words / default_block;
  __shared__ unsigned bitmap[bitmap_words];
  __shared__ int32_t wave_count[default_block / 32], wave_next[default_block / 32];
  const int32_t row = pass.rows[blockIdx.x];
  const int first_word = thread_in_block() * words_per_thread;
  int32_t length = 0;

  for (int32_t low = 0, next; low != no_column; low = next) {
    for (int w = thread_in_block(); w < bitmap_words; w += default_block) bitmap[w] = 0;
    __syncthreads();
    next = wave_least(mark_terms(pass, row, low, bitmap));
    __syncthreads();

    int found = 0, place;
    for (int w = 0; w < words_per_thread; w++) found += __popcll(bitmap[first_word + w]);
    wave_count[wave_in_block()] = group_sum(found, wave_size(), &place);
    wave_next[wave_in_block()] = next;
    __syncthreads();

    place += length;
    for (int w = 0; w < waves_per_block(); w++) {
      place += w < wave_in_block() ? wave_count[w] : 0;
      length += wave_count[w];
      next = smaller(next, wave_next[w]);
    }
    for (int w = first_word; pass.c.column && w < first_word + words_per_thread; w++)
      for (unsigned bits = bitmap[w]; bits; bits &= bits - 1)
        pass.c.column[pass.c.start[row] + place++] = low + 32 * w + __popcll(~bits & (bits - 1));
    __syncthreads();
  }
  if (!pass.c.column && thread_in_block() == 0) pass.c.start[row] = length;
}

hm_status run_pass(const hm_csr &a, const hm_csr &b, const hm_csr &c)
{
  HM_ARENA(arena);
  const double a_length = a.entries / (a.rows + 1e-9), b_length = b.entries / (b.rows + 1e-9);
  const int wavefront = hm_device()->wavefront;
  Pass pass = {a, b, c, nullptr, a.rows, nullptr};
  int32_t *rows_left;
  HM_TRY(HM_TEMPORARY(&arena, a.rows, &pass.overflowed));
  HM_TRY(HM_TEMPORARY(&arena, a.rows, &rows_left));

  /* The first tables have a slot for each term of a mean row. */
  for (int lanes = lanes_for(a_length * b_length / slots_per_lane); pass.row_count; lanes = wavefront) {
    const int team = lanes_for(b_length / 2) < lanes ? lanes_for(b_length / 2) : lanes;
    HM_TRY(launch("product pattern", threads_for((int64_t)pass.row_count * lanes), rows_by_hashing, pass,
                  __builtin_ctz((unsigned)lanes), team));
    HM_TRY(hm_select(a.rows, pass.overflowed, rows_left, &pass.row_count));
    pass.rows = rows_left;
    if (lanes == wavefront) break;
  }
  return launch("long rows of a product", {pass.row_count}, rows_by_bitmap, pass);
}

hm_status count_terms(hm_csr a, hm_csr b, int64_t *terms)
{
  Tally<1> total;
  HM_TRY(tally(
      "product size", a.entries, &total,
      HM_LAMBDA(int32_t e, Tally<1> & t) { t.sum[0] += b.start[a.column[e] + 1] - b.start[a.column[e]]; }));
  *terms = (int64_t)total.sum[0];
  return HM_OK;
}

hm_status find_pattern(const hm_csr &a, const hm_csr &b, hm_csr *c)
{
  HM_TRY(HM_NEW(c->rows + 1, &c->start));
  HM_TRY(run_pass(a, b, *c));
  HM_TRY(hm_counts_to_offsets(c->rows, c->start, &c->entries));

  HM_TRY(HM_NEW(c->entries, &c->column));
  return c->entries ? run_pass(a, b, *c) : HM_OK;
}
} // namespace
} // namespace hm

hm_status hm_product_pattern(const hm_csr *a, const hm_csr *b, hm_csr *c, int64_t *terms)
{
  *c = {a->rows, b->columns, 0, nullptr, nullptr, nullptr};
  hm_status status = hm::find_pattern(*a, *b, c);
  if (status == HM_OK && terms) status = hm::count_terms(*a, *b, terms);
  if (status != HM_OK) (void)hm_csr_release(c);
  return status;
}
