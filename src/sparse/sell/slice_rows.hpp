/* The rows of one slice as a wavefront sees them while it packs: what they have in common, and their diagonals. */
#pragma once

#include "device/grid.hpp"
#include "sparse/sell/sell.h"

namespace hm
{
/* The entries from begin[i] to end[i] of each row i: the part of a pattern that one panel holds. */
struct RowRanges {
  int32_t rows;
  const int32_t *begin, *end, *column;

  HM_DEVICE int32_t length(int32_t i) const { return end[i] - begin[i]; }
};

HM_DEVICE int diagonal_words(int height) { return height > 32 ? 4 : 2; }

/* Every lane must make each call. A lane has the row at its own place and, in a slice higher than the wavefront, the
   one a wavefront further on. */
struct SliceRows {
  static constexpr int most_per_lane = HM_MAX_HEIGHT / 32;
  const int32_t *column[most_per_lane];
  int32_t row[most_per_lane], length[most_per_lane];
  int height, patterns;
  int32_t base, width;
  uint64_t leaders; /* the places whose columns are stored */
  bool mapped, shared;

  HM_DEVICE static int place(int r) { return lane() + r * wave_size(); }

  HM_DEVICE SliceRows(const RowRanges &a, const int32_t *rows, int count, int slice_height) : height(slice_height)
  {
    bool leads[most_per_lane], moved = false;
    int32_t least_row = INT32_MAX, longest = 0;
    HM_UNROLL for (int r = 0; r < most_per_lane; r++)
    {
      const bool present = place(r) < count;
      row[r] = rows[present ? place(r) : 0];
      length[r] = present ? a.length(row[r]) : 0;
      column[r] = a.column + a.begin[row[r]];
      leads[r] = present && (place(r) == 0 || differs_from(a, rows[place(r) - 1], column[r], length[r]));
      moved |= present && row[r] - place(r) != rows[0];
      least_row = smaller(least_row, row[r]);
      longest = larger(longest, length[r]);
    }
    base = wave_least(least_row);
    width = wave_max(longest);
    mapped = ballot(moved) != 0;
    leaders = places_where(leads);

    /* Sharing costs a mask, and a load that the index loads must wait for. */
    patterns = __popcll(leaders);
    shared = 4 * patterns <= 3 * height && (int64_t)(height - patterns) * width > 32;
    if (!shared) {
      leaders = UINT64_MAX;
      patterns = height;
    }
  }

  HM_DEVICE static bool differs_from(const RowRanges &a, int32_t other, const int32_t *columns, int32_t count)
  {
    if (a.length(other) != count) return true;
    const int32_t *theirs = a.column + a.begin[other];
    for (int32_t k = 0; k < count; k++)
      if (theirs[k] != columns[k]) return true;
    return false;
  }

  HM_DEVICE uint64_t places_where(const bool (&holds)[most_per_lane]) const
  {
    const uint64_t low = ballot(holds[0]);
    return height > wave_size() ? low | ballot(holds[1]) << 32 : low;
  }

  /* Whether the lane's r-th place has indices of its own, and if so which. */
  HM_DEVICE bool stores(int r) const { return place(r) < height && (leaders >> place(r) & 1); }
  HM_DEVICE int pattern(int r) const { return __popcll(leaders << (63 - place(r))) - 1; }

  /* Merges the rows' distances from the diagonal, and calls found(k, distance, mask of rows) for each. Returns how many
     there are, or -1 if they would take more bytes, padding included, than 16-bit offsets. */
  template <class Found>
  HM_DEVICE int32_t merge_diagonals(Found found) const
  {
    const int64_t values = height * (int64_t)sizeof(hm_scalar);
    const int64_t fair = width * (values + 2 * (int64_t)patterns + 4) / (values + 4 * (int64_t)diagonal_words(height));
    int32_t taken[most_per_lane] = {}, next[most_per_lane];

    for (int32_t k = 0;; k++) {
      HM_UNROLL for (int r = 0; r < most_per_lane; r++) next[r] =
          taken[r] < length[r] ? column[r][taken[r]] - row[r] : INT32_MAX;
      const int32_t distance = wave_least(smaller(next[0], next[1]));
      if (distance == INT32_MAX) return k;
      if (k == smaller<int64_t>(fair, HM_MAX_WIDTH)) return -1;

      const bool has[most_per_lane] = {next[0] == distance, next[1] == distance};
      found(k, distance, places_where(has));
      HM_UNROLL for (int r = 0; r < most_per_lane; r++) taken[r] += has[r];
    }
  }

  HM_DEVICE int32_t count_diagonals() const
  {
    return merge_diagonals([](int32_t, int32_t, uint64_t) {});
  }

  /* The least column in slice column k. */
  HM_DEVICE int32_t least_column(int32_t k) const
  {
    int32_t least = INT32_MAX;
    HM_UNROLL for (int r = 0; r < most_per_lane; r++) least =
        stores(r) && k < length[r] ? smaller(least, column[r][k]) : least;
    return wave_least(least);
  }
};
} // namespace hm
