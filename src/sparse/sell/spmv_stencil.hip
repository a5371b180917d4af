/* A thread per node. No address depends on a load, so a thread asks for its values and for x at once; where an entry
   turns out to be absent, its product is dropped. For each node of one row, a multiply moves 16 bytes of x and y, and
   a byte for each point or a value for each second one. */
#include "sparse/sell/spmv_stencil.h"

#include "device/arena.h"
#include "device/pending.hpp"
#include "sparse/finish.hpp"
#include "sparse/sell/sell.h"

namespace hm
{
namespace
{
/* The points in the order in which they are added, followed by some that lead outside the matrix. */
struct Points {
  static constexpr int room = HM_MAX_POINTS + 8;
  uint32_t nodes;
  int count;
  size_t plane_length;
  int32_t distance[room], plane[room];
};

/* The sums of one node's rows with each column of x. */
template <int Rows, int Columns>
struct Node {
  uint32_t number;
  const hm_scalar *x[Columns];
  hm_scalar sum[Columns][Rows];

  using Gathered = hm_scalar[Columns][Rows];
  HM_DEVICE void gather(uint32_t other, Gathered &g) const
  {
    HM_UNROLL for (int k = 0; k < Columns * Rows; k++) g[k / Rows][k % Rows] =
        x[k / Rows][(size_t)other * Rows + k % Rows];
  }

  /* For entry `e` of a block, by rows. */
  HM_DEVICE void add(bool present, int e, hm_scalar value, const Gathered &g)
  {
    HM_UNROLL for (int c = 0; c < Columns; c++)
    {
      const hm_scalar with = sum[c][e / Rows] + value * g[c][e % Rows];
      sum[c][e / Rows] = present ? with : sum[c][e / Rows];
    }
  }
};

struct Codes {
  const uint32_t *words;
  const hm_scalar *dictionary;

  /* Lanes look up different codes, which shared memory serves faster than the cache does. */
  HM_DEVICE const hm_scalar *prepare() const
  {
    __shared__ hm_scalar table[HM_CODE_COUNT];
    table[threadIdx.x] = dictionary[threadIdx.x];
    __syncthreads();
    return table;
  }

  template <int Count, int Rows, int Columns>
  HM_DEVICE void add_points(const Points &p, int first, const hm_scalar *table, Node<Rows, Columns> &n) const
  {
    constexpr int block = Rows * Rows, together = Columns > 1 ? 1 : Count; // NOLINT(bugprone-branch-clone)
    uint32_t word[Count * block / 4];
    const uint32_t *from = words + (size_t)(first * block / 4) * p.plane_length + n.number;
    HM_UNROLL for (int w = 0; w < Count * block / 4; w++) word[w] = load_once(from + w * p.plane_length);

    HM_UNROLL for (int u = 0; u < Count; u += together)
    {
      typename Node<Rows, Columns>::Gathered g[together];
      HM_UNROLL for (int v = 0; v < together; v++)
          n.gather(smaller(n.number + p.distance[first + u + v], p.nodes - 1), g[v]);
      HM_UNROLL for (int e = 0; e < together * block; e++)
      {
        const unsigned code = word[(u * block + e) / 4] >> (u * block + e) % 4 * 8 & 0xff;
        n.add(code != HM_NO_CODE, e % block, table[code], g[e / block]);
      }
    }
  }

  template <int Rows, int Columns>
  HM_DEVICE void multiply(const Points &p, const hm_scalar *table, Node<Rows, Columns> &n) const
  {
    constexpr int fewest = Rows % 2 ? 4 : 1, most = Rows <= 2 && Columns == 1 && !HM_COMPLEX ? 2 * fewest : fewest;
    int first = 0;
    HM_ROLLED for (; first + most - fewest < p.count; first += most) add_points<most>(p, first, table, n);
    if (most > fewest && first < p.count) add_points<fewest>(p, first, table, n);
  }
};

/* An entry below the diagonal is read from the row of its column, whose thread reads it at about the same time: the
   second of the two loads stops in the cache. An absent entry has all bits set. */
struct Half {
  const hm_scalar *values;

  HM_DEVICE const hm_scalar *prepare() const { return nullptr; }

  template <int Rows, int Columns>
  HM_DEVICE void multiply(const Points &p, const hm_scalar *, Node<Rows, Columns> &n) const
  {
    constexpr int block = Rows * Rows, loads = (block + Rows * Columns) * (HM_COMPLEX ? 2 : 1);
    constexpr int count = loads > 14 ? 1 : 14 / loads;
    HM_ROLLED for (int first = 0; first < p.count; first += count)
    {
      typename Node<Rows, Columns>::Gathered g[count];
      hm_scalar value[count][block];
      bool inside[count];
      HM_UNROLL for (int u = 0; u < count; u++)
      {
        const int32_t distance = p.distance[first + u];
        inside[u] = n.number + distance < p.nodes;
        const uint32_t other = inside[u] ? n.number + distance : n.number;
        const hm_scalar *from = values + p.plane[first + u] * p.plane_length + (distance < 0 ? other : n.number);
        HM_UNROLL for (int e = 0; e < block; e++) value[u][e] =
            from[(distance < 0 ? e % Rows * Rows + e / Rows : e) * p.plane_length];
        n.gather(other, g[u]);
      }
      HM_UNROLL for (int e = 0; e < count * block; e++)
      {
        const hm_scalar v = value[e / block][e % block];
        n.add(inside[e / block] && !pending(v), e % block, v, g[e / block]);
      }
    }
  }
};

static_assert(default_block == HM_CODE_COUNT, "each thread loads one value of the dictionary");

template <class Values, int Rows>
__global__ void __launch_bounds__(default_block) spmv_stencil(EarlierWork earlier, Points p, Values a, hm_multiply m,
                                                              int rounds, bool backwards, hm_scalar *dot_parts)
{
  await(earlier);
  const hm_scalar *table = a.prepare();
  const uint32_t block = backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const uint32_t first = block * rounds * default_block, end = smaller(first + rounds * default_block, p.nodes);
  hm_scalar dot = zero();
  HM_ROLLED for (uint32_t number = first + threadIdx.x; number < end; number += default_block)
  {
    Node<Rows, 1> n = {number, {m.x}, {}};
    a.multiply(p, table, n);
    HM_UNROLL for (int r = 0; r < Rows; r++)
    {
      const int32_t row = (int32_t)number * Rows + r;
      const hm_scalar own = dot_parts ? m.x[row] : zero();
      dot = dot + conjugate(own) * store_row(m, row, addend_of(m, row), n.sum[0][r]);
    }
  }
  if (dot_parts) store_block_sum(dot, dot_parts + block);
}

template <int Rows>
constexpr int columns_at_once = HM_COLUMNS_AT_ONCE / (Rows > 2 ? 2 : 1) / (HM_COMPLEX ? 2 : 1);

template <class Values, int Rows>
__global__ void __launch_bounds__(default_block) spmv_stencil_columns(Points p, Values a, hm_block_multiply m)
{
  const hm_scalar *table = a.prepare();
  Node<Rows, columns_at_once<Rows>> n = {(uint32_t)thread_in_grid(), {}, {}};
  if (n.number >= p.nodes) return;

  HM_UNROLL for (int c = 0; c < columns_at_once<Rows>; c++) n.x[c] = column_of(m, c);
  a.multiply(p, table, n);
  HM_UNROLL for (int k = 0; k < columns_at_once<Rows> * Rows; k++)
      store_in_column(m, k / Rows, (int32_t)n.number * Rows + k % Rows, n.sum[k / Rows][k % Rows]);
}

/* The two uses of a half's plane follow each other, so that it need not stay in the cache for long. */
Points points_of(const hm_stencil_matrix &a)
{
  const hm_stencil &s = *a.stencil;
  Points p = {(uint32_t)s.nodes, s.points, HM_PLANE_LENGTH(s.nodes), {}, {}};
  for (int32_t &distance : p.distance) distance = INT32_MAX;

  for (int k = 0; k < s.points; k++) {
    const int in_pairs = k % 2 ? s.points - 1 - k / 2 : k / 2, point = a.dictionary ? k : in_pairs;
    const int upper = s.distance[point] < 0 ? s.points - 1 - point : point;
    p.distance[k] = s.distance[point];
    p.plane[k] = (upper - s.points / 2) * s.node_rows * s.node_rows;
  }
  return p;
}

/* Calls action(values, rows of a node as a compile-time constant). */
template <int Rows = HM_MAX_NODE_ROWS, class Action>
hm_status with_form(const hm_stencil_matrix &a, Action action)
{
  if constexpr (Rows > 1) {
    if (a.stencil->node_rows < Rows) return with_form<Rows - 1>(a, action);
  }
  const std::integral_constant<int, Rows> rows;
  if (a.dictionary) return action(Codes{static_cast<const uint32_t *>(a.values), a.dictionary}, rows);
  return action(Half{static_cast<const hm_scalar *>(a.values)}, rows);
}

/* More nodes for each thread make loading the dictionary cheaper, while there are still blocks to fill the device. */
int rounds_for(const hm_stencil_matrix &a)
{
  constexpr int most = 4, waves_of_blocks = 4;
  const int64_t resident = (int64_t)hm_device()->compute_units * hm_device()->threads_per_unit;
  int rounds = a.dictionary ? most : 1;
  while (rounds > 1 && a.stencil->nodes < rounds * resident * waves_of_blocks) rounds /= 2;
  return rounds;
}
} // namespace
} // namespace hm

using namespace hm;

hm_status hm_spmv_stencil(const hm_stencil_matrix *a, const hm_multiply *m, bool backwards)
{
  HM_ARENA(arena);
  const int rounds = rounds_for(*a);
  const Grid grid = threads_for(pieces(a->stencil->nodes, rounds));
  hm_scalar *parts = nullptr;
  if (m->dot) HM_TRY(HM_TEMPORARY(&arena, grid.blocks, &parts));

  HM_TRY(with_form(*a, [&](auto values, auto rows) {
    return launch_early("stencil SpMV", grid, spmv_stencil<decltype(values), decltype(rows)::value>, points_of(*a),
                        values, *m, rounds, backwards, parts);
  }));
  return m->dot ? hm_sum_parts(grid.blocks, parts, m->dot) : HM_OK;
}

hm_status hm_spmv_stencil_columns(const hm_stencil_matrix *a, const hm_block_multiply *m)
{
  return with_form(*a, [&](auto values, auto rows) {
    constexpr int node_rows = decltype(rows)::value;
    for (int32_t first = 0; first < m->count; first += columns_at_once<node_rows>)
      HM_TRY(launch("stencil SpMV of columns", threads_for(a->stencil->nodes),
                    spmv_stencil_columns<decltype(values), node_rows>, points_of(*a), values,
                    hm_some_columns(m, first, columns_at_once<node_rows>)));
    return HM_OK;
  });
}
