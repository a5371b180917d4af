/* From blocks to a scalar matrix. */
#include "amg/blocks.hpp"

namespace hm
{
namespace
{
/* The blocks in the columns that this rank owns, which come first in each row, or else the others. */
struct Side {
  hm_csr blocks;
  int32_t owned;
  int height, width;
  bool ghosts;

  HM_DEVICE int32_t split(int32_t i) const
  {
    if (blocks.columns == owned) return blocks.start[i + 1];
    return lower_bound(blocks.column, blocks.start[i], blocks.start[i + 1], owned);
  }
  HM_DEVICE int32_t begin(int32_t i) const { return ghosts ? split(i) : blocks.start[i]; }
  HM_DEVICE int32_t end(int32_t i) const { return ghosts ? blocks.start[i + 1] : split(i); }
};

Side side_of(const BlockPattern &blocks, const hm_scalar *values, int b)
{
  return {blocks.with(values), blocks.columns.numbering.owned, blocks.height, blocks.width, b == 1};
}

hm_status expand_pattern(Side s, Pattern *scalars)
{
  const int64_t rows = (int64_t)s.blocks.rows * s.height;
  const int64_t columns = (int64_t)(s.ghosts ? s.blocks.columns - s.owned : s.owned) * s.width;
  HM_TRY(hm_check_size(rows, columns, (int64_t)s.blocks.entries * s.height * s.width));
  HM_TRY(pattern_of_lengths((int32_t)rows, (int32_t)columns, scalars, HM_LAMBDA(int32_t row) {
    return (s.end(row / s.height) - s.begin(row / s.height)) * s.width;
  }));

  const hm_csr a = scalars->csr;
  return for_each_entry(
      "columns of blocks", a, 1, HM_LAMBDA(int32_t row, int32_t p, int) {
        const int32_t k = p - a.start[row], node = s.blocks.column[s.begin(row / s.height) + k / s.width];
        a.column[p] = (node - (s.ghosts ? s.owned : 0)) * s.width + k % s.width;
      });
}

hm_status expand_values(Side s, hm_csr a)
{
  if (a.start == s.blocks.start) return hm_copy(a.value, s.blocks.value, (size_t)a.entries * sizeof *a.value);

  return for_each_entry(
      "entries of blocks", a, 1, HM_LAMBDA(int32_t row, int32_t p, int) {
        const int32_t k = p - a.start[row];
        const size_t block = s.begin(row / s.height) + k / s.width;
        a.value[p] = s.blocks.value[(block * s.height + row % s.height) * s.width + k % s.width];
      });
}

hm_status list_ghost_columns(Numbering nodes, int width, int64_t **ghost_columns)
{
  HM_TRY(HM_NEW((size_t)nodes.ghosts * width, ghost_columns));
  int64_t *ids = *ghost_columns;
  return for_each(
      "ghosts of blocks", (int64_t)nodes.ghosts * width,
      HM_LAMBDA(int32_t g) { ids[g] = nodes.ghost[g / width] * width + g % width; });
}
} // namespace

hm_status create_scalar_matrix(hm_ranks *ranks, const BlockPattern &blocks, const hm_format &format,
                               hm_parallel_matrix *a)
{
  const Numbering &nodes = blocks.columns.numbering;
  *a = {{nullptr, nullptr}, nullptr, nodes.first * blocks.width, blocks.height, blocks.width};
  if (ranks->count == 1 && blocks.unit() == 1) return hm_matrix_create(blocks.structure.get(), &format, a->block);

  for (int b = 0; b < (ranks->count > 1 ? 2 : 1); b++) {
    Pattern scalars;
    HM_TRY(expand_pattern(side_of(blocks, nullptr, b), &scalars));
    HM_TRY(hm_matrix_create(scalars.structure.get(), &format, a->block + b));
  }
  return list_ghost_columns(nodes, blocks.width, &a->ghost_columns);
}

hm_status set_scalar_values(const BlockPattern &blocks, const hm_scalar *values, const hm_parallel_matrix &a)
{
  for (int b = 0; b < 2 && a.block[b]; b++) {
    hm_buffer *buffer = hm_matrix_buffer(a.block[b]);
    hm_csr scalars;
    HM_TRY(hm_structure_csr(hm_matrix_structure(a.block[b]), &scalars));
    HM_TRY(hm_matrix_acquire_values(a.block[b], HM_WRITE, false, &scalars.value));
    HM_TRY(expand_values(side_of(blocks, values, b), scalars));
    HM_TRY(hm_buffer_written(buffer, HM_ON_DEVICE, hm_whole(buffer)));
  }
  return HM_OK;
}
} // namespace hm

hm_status hm_parallel_matrix_release(hm_parallel_matrix *matrix)
{
  hm_status status = hm_free(&matrix->ghost_columns);
  for (hm_matrix *&block : matrix->block) status = hm_first_failure(status, hm_matrix_release(&block));
  return status;
}
