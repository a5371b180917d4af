/* Reading one row of a slice, and its product with x. */
#pragma once

#include "sparse/finish.hpp"
#include "sparse/sell/stored.hpp"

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
  size_t first_value;
  const uint32_t *index;
  uint32_t base;
  int32_t row; /* negative for a place below the slice's last row, where nothing else is set */
  int width, encoding, place, pattern, patterns;

  HM_DEVICE SliceRow(const hm_sell &a, int height, int64_t slice_number, int place_in_slice)
      : first_value(), index(a.index), base(), row(-1), width(), encoding(), place(place_in_slice), pattern(place),
        patterns(height)
  {
    if (slice_number >= a.slice_count) return;
    const hm_slice slice = a.slices[slice_number];
    if (place > (int)(slice.shape >> HM_SHAPE_ROWS_SHIFT & (HM_MAX_HEIGHT - 1))) return;
    first_value = a.first_slice_value + (size_t)slice.first_column * height + place;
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

  HM_DEVICE int32_t any_column(int height, int k) const
  {
    if (encoding == HM_DIAGONALS) return column<HM_DIAGONALS>(height, k);
    return encoding == HM_OFFSETS ? column<HM_OFFSETS>(height, k) : column<HM_FULL>(height, k);
  }

  template <class Diagonal>
  HM_DEVICE int32_t on_diagonal(Diagonal diagonal) const
  {
    return diagonal.mask >> place & 1 ? (int32_t)((uint32_t)row + diagonal.distance) : -1;
  }
};

/* load(at) if that is wanted. NVIDIA's loads take a predicate. AMD's would each get a branch and be waited for in turn,
   so there a load that is not wanted goes to a safe place. */
template <class T, class Load>
HM_DEVICE T load_if(bool wanted, int at, int safe, T otherwise, Load load)
{
  if constexpr (HM_BACKEND_NVIDIA) return wanted ? load(at) : otherwise;
  const T loaded = load(wanted ? at : safe);
  return wanted ? loaded : otherwise;
}

/* Adds v[u] x[j[u]] for each u. Padding has the value zero and a negative column, and takes nothing from x, so an Inf
   or NaN in x reaches only the rows that have its column. */
template <class Values, int Count>
HM_DEVICE hm_scalar add_products(const hm_sell &a, hm_scalar sum, const typename Values::Stored (&v)[Count],
                                 const int32_t (&j)[Count], const hm_scalar *__restrict__ x)
{
  hm_scalar b[Count];
  HM_UNROLL for (int u = 0; u < Count; u++) b[u] =
      load_if(j[u] >= 0, j[u], 0, zero(), [x](int k) { return x[(uint32_t)k]; });
  HM_UNROLL for (int u = 0; u < Count; u++) sum = sum + Values::decode(a, v[u]) * b[u];
  return sum;
}

/* The sum of values[k stride] x[column(k)] for k = first, first + step, ... below `end`. */
template <class Values, int Count, class Column>
HM_DEVICE hm_scalar sparse_dot(const hm_sell &a, size_t first_value, int stride, const hm_scalar *x, int first,
                               int step, int end, Column column)
{
  const auto *values = values_from<Values>(a, first_value);
  const auto value = [=](int k) { return Values::load(values + k * stride); };
  hm_scalar sum = zero();
  typename Values::Stored v[Count];
  int32_t j[Count];
  int k = first;
  HM_ROLLED for (; k + (Count - 1) * step < end; k += Count * step)
  {
    HM_UNROLL for (int u = 0; u < Count; u++) j[u] = column(k + u * step);
    HM_UNROLL for (int u = 0; u < Count; u++) v[u] = value(k + u * step);
    sum = add_products<Values>(a, sum, v, j, x);
  }
  if (k >= end) return sum;

  typename Values::Stored last_v[Count - 1];
  int32_t last_j[Count - 1];
  HM_UNROLL for (int u = 0; u < Count - 1; u++) last_j[u] = load_if(k + u * step < end, k + u * step, k, -1, column);
  HM_UNROLL for (int u = 0; u < Count - 1; u++) last_v[u] =
      load_if(k + u * step < end, k + u * step, k, Values::nothing(), value);
  return add_products<Values>(a, sum, last_v, last_j, x);
}
// NOLINTEND(bugprone-implicit-widening-of-multiplication-result)

template <class Values, int Height, int Encoding>
HM_DEVICE hm_scalar encoded_dot(const hm_sell &a, const SliceRow &r, const hm_scalar *x, int first, int step, int end)
{
  return sparse_dot<Values, columns_in_flight<Encoding>>(
      a, r.first_value, height_of<Height>(), x, first, step, end,
      [&](int k) { return r.column<Encoding>(height_of<Height>(), k); });
}

/* The encoding is chosen outside the loop. */
template <class Values, int Height>
HM_DEVICE hm_scalar row_dot(const hm_sell &a, const SliceRow &r, const hm_scalar *x, int first, int step, int end)
{
  if (r.encoding == HM_DIAGONALS) return encoded_dot<Values, Height, HM_DIAGONALS>(a, r, x, first, step, end);
  if (r.encoding == HM_OFFSETS) return encoded_dot<Values, Height, HM_OFFSETS>(a, r, x, first, step, end);
  return encoded_dot<Values, Height, HM_FULL>(a, r, x, first, step, end);
}
} // namespace hm
