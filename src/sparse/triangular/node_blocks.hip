#include "primitives/reduce.hpp"
#include "sparse/triangular/node_blocks.h"
#include "sparse/triangular/task.hpp"

namespace hm
{
constexpr int most = HM_LARGEST_NODE;

/* Which node a row is in. */
struct Nodes {
  const uint8_t *in_node;
  const int32_t *begin, *end; /* of the block in each row */
  size_t rows;

  explicit Nodes(const hm_triangles *t)
      : in_node(t->in_node), begin(t->side[HM_LOWER].edge), end(t->side[HM_UPPER].edge), rows((size_t)t->side->size)
  {
  }

  HM_DEVICE int32_t first(int32_t row) const { return in_node ? row - in_node[row] : row; }
  HM_DEVICE int size(int32_t row) const { return in_node ? end[row] - begin[row] : 1; }
  HM_DEVICE size_t place(int32_t row, int column) const { return (size_t)column * rows + (size_t)row; }
};

/* Gaussian elimination with row pivoting, on a matrix whose last column is the right side and becomes the solution.
   Every index is known to the compiler, so the matrix stays in registers. False if a pivot is zero. */
static HM_DEVICE bool solve_dense(hm_scalar (&m)[most][most + 1])
{
  bool regular = true;
  HM_UNROLL for (int k = 0; k < most; k++)
  {
    HM_UNROLL for (int i = k + 1; i < most; i++)
    {
      const bool better = magnitude(m[i][k]) > magnitude(m[k][k]);
      HM_UNROLL for (int j = k; j <= most; j++)
      {
        const hm_scalar upper = m[k][j], lower = m[i][j];
        m[k][j] = better ? lower : upper;
        m[i][j] = better ? upper : lower;
      }
    }
    if (m[k][k] == zero()) regular = false;

    HM_UNROLL for (int i = k + 1; i < most; i++)
    {
      const hm_scalar factor = m[i][k] / m[k][k];
      HM_UNROLL for (int j = k + 1; j <= most; j++) m[i][j] = m[i][j] - factor * m[k][j];
    }
  }

  HM_UNROLL for (int k = most - 1; k >= 0; k--)
  {
    HM_UNROLL for (int j = k + 1; j < most; j++) m[k][most] = m[k][most] - m[k][j] * m[j][most];
    m[k][most] = m[k][most] / m[k][k];
  }
  return regular;
}

/* A row of the inverse solves a system with the block's transpose, here padded with the identity. */
static HM_DEVICE bool invert_for_row(const Nodes &nodes, const hm_scalar *value, int32_t row, hm_scalar *inverses)
{
  const int32_t first = nodes.first(row);
  const int size = nodes.size(row);
  hm_scalar m[most][most + 1];
  HM_UNROLL for (int i = 0; i < most; i++)
  {
    HM_UNROLL for (int j = 0; j < most; j++) m[i][j] =
        i < size && j < size ? value[nodes.begin[first + j] + i] : from_real(i == j);
    m[i][most] = from_real(first + i == row);
  }

  const bool regular = solve_dense(m);
  HM_UNROLL for (int c = 0; c < most; c++) if (c < size) inverses[nodes.place(row, c)] = m[c][most];
  return regular;
}
} // namespace hm

using namespace hm;

hm_status hm_blocks_invert(const hm_triangles *t, const hm_csr *a, hm_relaxation relaxation, hm_real tiny,
                           hm_scalar *blocks, hm_scalar *inverses, bool *singular)
{
  const Nodes nodes(t);
  const hm_scalar *value = a->value;
  const auto invert_entry = HM_LAMBDA(int32_t row, Tally<1> & mine)
  {
    blocks[row] = value[nodes.begin[row]];
    const hm_scalar divisor = blocks[row] + from_real(relaxation.shift);
    inverses[row] = from_real(relaxation.omega) / divisor;
    mine.sum[0] += divisor == zero();
  };
  const auto invert_block = HM_LAMBDA(int32_t row, Tally<1> & mine)
  {
    for (int c = 0; c < nodes.size(row); c++) blocks[nodes.place(row, c)] = value[nodes.begin[row] + c];
    mine.sum[0] += !invert_for_row(nodes, value, row, inverses);
    mine.sum[0] += nodes.size(row) == 1 && magnitude(blocks[row]) < tiny;
  };

  Tally<1> found;
  HM_TRY(t->in_node ? tally("inverses of blocks", a->rows, &found, invert_block)
                    : tally("reciprocals of a diagonal", a->rows, &found, invert_entry));
  *singular = found.sum[0] != 0;
  return HM_OK;
}

/* The rows of a node have the same columns, so an entry lies equally far into each. */
hm_status hm_blocks_load_sweep(const hm_triangles *t, const hm_scalar *inverses, const hm_csr *a, const hm_sweep *sweep)
{
  const Nodes nodes(t);
  const int32_t *start = a->start;
  const hm_scalar *source = a->value;
  hm_scalar *value = sweep->value;
  return for_each_entry(
      "scaled values of a triangle", *a, sweep->schedule, HM_LAMBDA(size_t entry, int32_t row, int32_t p) {
        const int32_t first = nodes.first(row);
        hm_scalar sum = zero();
        for (int c = 0; p >= 0 && c < nodes.size(row); c++)
          sum = sum + inverses[nodes.place(row, c)] * source[start[first + c] + (p - start[row])];
        value[entry] = sum;
      });
}

hm_status hm_blocks_multiply(const hm_triangles *t, hm_real alpha, const hm_scalar *blocks, const hm_scalar *x,
                             hm_real beta, const hm_scalar *z, hm_scalar *y)
{
  const Nodes nodes(t);
  return for_each(
      "product with diagonal blocks", t->side->size, HM_LAMBDA(int32_t row) {
        const int32_t first = nodes.first(row);
        hm_scalar sum = zero();
        for (int c = 0; c < nodes.size(row); c++) sum = sum + blocks[nodes.place(row, c)] * x[first + c];
        sum = scaled(from_real(alpha), sum);
        y[row] = beta != 0 ? sum + scaled(from_real(beta), z[row]) : sum;
      });
}

hm_status hm_blocks_unscale(int32_t rows, const hm_scalar *diagonal, const hm_scalar *inverses,
                            hm_relaxation relaxation, const hm_scalar *x, hm_scalar *y)
{
  return for_each(
      "removal of a scaling", rows, HM_LAMBDA(int32_t row) {
        const hm_scalar relaxed = (diagonal[row] + from_real(relaxation.shift)) / from_real(relaxation.omega);
        y[row] = relaxed * x[row] - y[row] / inverses[row];
      });
}
