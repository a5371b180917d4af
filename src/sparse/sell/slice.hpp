/* Reading one row of a slice, and its product with x. */
#pragma once

#include "sparse/finish.hpp"
#include "sparse/sell/sell.h"

#include <type_traits>

namespace hm
{
/* Slice columns whose loads are issued before the first gather from x; more would cost occupancy. With shared
   diagonals the gathers need not wait for an index, so fewer will do. */
template <int Encoding>
constexpr int columns_in_flight = Encoding == HM_DIAGONALS || sizeof(hm_scalar) > 8 ? 4 : 6;

struct alignas(8) NarrowDiagonal {
  uint32_t distance, mask;
};

struct alignas(16) WideDiagonal {
  uint32_t distance, unused;
  uint64_t mask;
};

// Offsets inside a slice fit in 32 bits, and widening them would cost registers in the hottest loops.
// NOLINTBEGIN(bugprone-implicit-widening-of-multiplication-result)

/* `height` is an argument throughout, and a constant wherever speed counts. */
struct SliceRow {
  hm_scalar *value;
  const uint32_t *index;
  uint32_t base;
  int32_t row; /* negative for a place below the slice's last row, where nothing else is set */
  int width, encoding, place, pattern, patterns;

  HM_DEVICE SliceRow(const hm_sell &a, int height, int64_t slice_number, int place_in_slice)
      : value(a.slice_values), index(a.index), base(), row(-1), width(), encoding(), place(place_in_slice),
        pattern(place), patterns(height)
  {
    if (slice_number >= a.slice_count) return;
    const hm_slice slice = a.slices[slice_number];
    if (place > (int)(slice.shape >> HM_SHAPE_ROWS_SHIFT & (HM_MAX_HEIGHT - 1))) return;
    value = a.slice_values + (size_t)slice.first_column * height + place;
    index = a.index + slice.index;
    base = (uint32_t)slice.row;
    width = (int)(slice.shape >> HM_SHAPE_WIDTH_SHIFT);
    encoding = (int)(slice.shape & HM_SHAPE_ENCODING);
    row = slice.row + place;
    if (slice.shape & HM_SHAPE_MAPPED) {
      row = slice.row + reinterpret_cast<const uint16_t *>(index)[place];
      index += HM_INDEX_WORDS((height + 1) / 2);
    }
    if (slice.shape & HM_SHAPE_SHARED) {
      const uint64_t leaders = *reinterpret_cast<const uint64_t *>(index);
      pattern = __popcll(leaders << (63 - place)) - 1;
      patterns = __popcll(leaders);
      index += HM_INDEX_WORDS(2);
    }
  }

  /* The column of entry k, or a negative number for padding. */
  template <int Encoding>
  HM_DEVICE int32_t column(int height, int k) const
  {
    if constexpr (Encoding == HM_DIAGONALS) {
      if (height > 32) return on_diagonal(reinterpret_cast<const WideDiagonal *>(index)[k]);
      return on_diagonal(reinterpret_cast<const NarrowDiagonal *>(index)[k]);
    } else if constexpr (Encoding == HM_OFFSETS) {
      const uint32_t first = base + index[k];
      const uint32_t offset =
          reinterpret_cast<const uint16_t *>(index + HM_INDEX_WORDS((unsigned)width))[k * patterns + pattern];
      return offset == HM_NO_OFFSET ? -1 : (int32_t)(first + offset);
    } else {
      return load_once(reinterpret_cast<const int32_t *>(index) + (k * patterns + pattern));
    }
  }

  template <class Diagonal>
  HM_DEVICE int32_t on_diagonal(Diagonal diagonal) const
  {
    return diagonal.mask >> place & 1 ? (int32_t)((uint32_t)row + diagonal.distance) : -1;
  }
};

/* Adds a[u] x[j[u]] for each u. Padding has the value zero and a negative column, and never reads x, so an Inf or NaN
   in x reaches only the rows that have its column. */
template <int Count>
HM_DEVICE hm_scalar add_products(hm_scalar sum, const hm_scalar (&a)[Count], const int32_t (&j)[Count],
                                 const hm_scalar *__restrict__ x)
{
  hm_scalar b[Count];
  HM_UNROLL for (int u = 0; u < Count; u++) b[u] = j[u] >= 0 ? x[(uint32_t)j[u]] : zero();
  HM_UNROLL for (int u = 0; u < Count; u++) sum = sum + a[u] * b[u];
  return sum;
}

/* The sum of value(k) x[column(k)] for k = first, first + step, ... below `end`. */
template <int Count, class Value, class Column>
HM_DEVICE hm_scalar sparse_dot(const hm_scalar *x, int first, int step, int end, Value value, Column column)
{
  hm_scalar sum = zero(), a[Count];
  int32_t j[Count];
  int k = first;
  HM_ROLLED for (; k + (Count - 1) * step < end; k += Count * step)
  {
    HM_UNROLL for (int u = 0; u < Count; u++) j[u] = column(k + u * step);
    HM_UNROLL for (int u = 0; u < Count; u++) a[u] = value(k + u * step);
    sum = add_products(sum, a, j, x);
  }
  if (k >= end) return sum;
  HM_UNROLL for (int u = 0; u < Count; u++) j[u] = u < Count - 1 && k + u * step < end ? column(k + u * step) : -1;
  HM_UNROLL for (int u = 0; u < Count; u++) a[u] = u < Count - 1 && k + u * step < end ? value(k + u * step) : zero();
  return add_products(sum, a, j, x);
}

template <int Height, int Encoding>
HM_DEVICE hm_scalar encoded_dot(const SliceRow &r, const hm_scalar *x, int first, int step, int end)
{
  return sparse_dot<columns_in_flight<Encoding>>(
      x, first, step, end, [&](int k) { return load_once(r.value + k * Height); },
      [&](int k) { return r.column<Encoding>(Height, k); });
}
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

/* The encoding is chosen outside the loop. */
template <int Height>
HM_DEVICE hm_scalar row_dot(const SliceRow &r, const hm_scalar *x, int first, int step, int end)
{
  if (r.encoding == HM_DIAGONALS) return encoded_dot<Height, HM_DIAGONALS>(r, x, first, step, end);
  if (r.encoding == HM_OFFSETS) return encoded_dot<Height, HM_OFFSETS>(r, x, first, step, end);
  return encoded_dot<Height, HM_FULL>(r, x, first, step, end);
}

/* Calls `action` with the height as a compile-time constant. */
template <int Height = HM_MAX_HEIGHT, class Action>
hm_status with_height(int height, Action action)
{
  if constexpr (Height > 1) {
    if (height < Height) return with_height<Height / 2>(height, action);
  }
  return action(std::integral_constant<int, Height>());
}
} // namespace hm
