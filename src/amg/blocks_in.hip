/* From a scalar matrix to blocks. */
#include "amg/blocks.hpp"

#include "sparse/product.h"

namespace hm
{
namespace
{
/* One of a scalar matrix's two blocks, with the way from its columns to nodes. */
struct Part {
  hm_csr csr;
  const int64_t *ghost_columns; /* NULL for the first */
  Numbering nodes;
  int width;

  HM_DEVICE int32_t node(int32_t j) const { return ghost_columns ? nodes.local(ghost_columns[j] / width) : j / width; }
  HM_DEVICE bool has_node(int32_t j) const
  {
    return !ghost_columns ||
           (node(j) < nodes.owned + nodes.ghosts && nodes.global(node(j)) == ghost_columns[j] / width);
  }
  HM_DEVICE int unknown(int32_t j) const { return ghost_columns ? (int)(ghost_columns[j] % width) : j % width; }
};

int parts_of(const hm_parallel_matrix &a) { return a.block[1] ? 2 : 1; }

hm_status find_part(const hm_parallel_matrix &a, int b, const BlockPattern &blocks, Part *part)
{
  *part = {{}, b ? a.ghost_columns : nullptr, blocks.columns.numbering, a.column_block};
  return hm_structure_csr(hm_matrix_structure(a.block[b]), &part->csr);
}

hm_status is_its_own_blocks(const hm_parallel_matrix &a, bool *is)
{
  *is = false;
  if (a.block[1] || a.row_block > 1 || a.column_block > 1) return HM_OK;
  return hm_structure_is_sorted(hm_matrix_structure(a.block[0]), is);
}

hm_status number_nodes(hm_ranks *ranks, const hm_parallel_matrix &a, Columns *columns)
{
  HM_ARENA(arena);
  const int width = a.column_block;
  const int32_t ghosts = a.block[1] ? hm_structure_size(hm_matrix_structure(a.block[1])).columns : 0;
  const int64_t *ghost_columns = a.ghost_columns;
  int64_t *nodes;

  HM_TRY(HM_TEMPORARY(&arena, ghosts, &nodes));
  HM_TRY(for_each(
      "ghost nodes", ghosts, HM_LAMBDA(int32_t g) { nodes[g] = ghost_columns[g] / width; }));
  const int32_t owned = hm_structure_size(hm_matrix_structure(a.block[0])).columns / width;
  return columns->find_ghosts(ranks, a.first_column / width, owned, ghosts, nodes);
}

/* The scalar rows of a node lie together in each part, so they make one long row whose columns are nodes, unsorted
   and repeated. Row b * nodes + i of the stack is that of node i in part b. */
hm_status stack_parts(const hm_parallel_matrix &a, const BlockPattern &blocks, int32_t nodes, hm_arena *arena,
                      hm_csr *stack)
{
  Part parts[2] = {};
  for (int b = 0; b < parts_of(a); b++) HM_TRY(find_part(a, b, blocks, parts + b));
  const int64_t entries = (int64_t)parts[0].csr.entries + parts[1].csr.entries, height = a.row_block;
  HM_TRY(hm_check_size((int64_t)nodes * parts_of(a), 0, entries));

  *stack = {nodes * parts_of(a), blocks.columns.count(), (int32_t)entries, nullptr, nullptr, nullptr};
  HM_TRY(HM_TEMPORARY(arena, stack->rows + 1, &stack->start));
  HM_TRY(HM_TEMPORARY(arena, stack->entries, &stack->column));
  for (int b = 0; b < parts_of(a); b++) {
    const Part part = parts[b];
    const int32_t before = b ? parts[0].csr.entries : 0;
    int32_t *start = stack->start + (size_t)b * nodes, *column = stack->column;
    HM_TRY(for_each(
        "rows of nodes", nodes + 1, HM_LAMBDA(int32_t i) { start[i] = before + part.csr.start[i * height]; }));
    HM_TRY(for_each(
        "columns of nodes", part.csr.entries,
        HM_LAMBDA(int32_t p) { column[before + p] = part.node(part.csr.column[p]); }));
  }
  return HM_OK;
}

/* A product sorts each row and drops its repeats; the left factor picks each node's rows of the stack. */
hm_status merge_stack(hm_csr stack, int32_t nodes, int parts, Pattern *merged)
{
  HM_ARENA(arena);
  hm_csr pick = {nodes, stack.rows, stack.rows, nullptr, nullptr, nullptr}, result;
  HM_TRY(HM_TEMPORARY(&arena, nodes + 1, &pick.start));
  HM_TRY(HM_TEMPORARY(&arena, pick.entries, &pick.column));
  HM_TRY(for_each(
      "parts of nodes", nodes + 1, HM_LAMBDA(int32_t i) {
        pick.start[i] = i * parts;
        for (int b = 0; b < parts && i < nodes; b++) pick.column[i * parts + b] = b * nodes + i;
      }));
  return merged->take(hm_product_pattern(&pick, &stack, &result, nullptr), &result);
}

HM_DEVICE void add_to_block(const Part &part, const hm_csr &blocks, int height, int32_t row, int32_t p,
                            unsigned *strays)
{
  const int32_t j = part.csr.column[p], place = place_of(blocks, row / height, part.node(j));
  if (place < 0 || !part.has_node(j)) {
    atomicOr(strays, 1U);
    return;
  }

  hm_scalar *value = blocks.value + ((size_t)place * height + row % height) * part.width + part.unknown(j);
  *value = *value + part.csr.value[p];
}

/* Where a row may repeat a column, one thread must add all of it. */
hm_status add_part(Part part, bool sorted, hm_csr blocks, int height, unsigned *strays)
{
  if (sorted)
    return for_each_entry(
        "values of blocks", part.csr, 1,
        HM_LAMBDA(int32_t row, int32_t p, int) { add_to_block(part, blocks, height, row, p, strays); });

  return for_each(
      "values of blocks", part.csr.rows, HM_LAMBDA(int32_t row) {
        for (int32_t p = part.csr.start[row]; p < part.csr.start[row + 1]; p++)
          add_to_block(part, blocks, height, row, p, strays);
      });
}
} // namespace

hm_status pattern_of_blocks(hm_ranks *ranks, const hm_parallel_matrix &a, BlockPattern *blocks)
{
  bool same;
  blocks->height = a.row_block;
  blocks->width = a.column_block;
  HM_TRY(number_nodes(ranks, a, &blocks->columns));
  HM_TRY(is_its_own_blocks(a, &same));
  if (same) return blocks->share(hm_matrix_structure(a.block[0]));

  HM_ARENA(arena);
  const int32_t nodes = hm_structure_size(hm_matrix_structure(a.block[0])).rows / a.row_block;
  hm_csr stack;
  HM_TRY(stack_parts(a, *blocks, nodes, &arena, &stack));
  return merge_stack(stack, nodes, parts_of(a), blocks);
}

hm_status values_of_blocks(const hm_parallel_matrix &a, const BlockPattern &blocks, hm_arena *arena,
                           const hm_scalar **values)
{
  if (hm_matrix_structure(a.block[0]) == blocks.structure.get())
    return hm_matrix_read_values(a.block[0], arena, values);

  hm_scalar *sums;
  HM_TRY(blocks.new_values(arena, &sums));
  HM_TRY(hm_set_bytes(sums, 0, (size_t)blocks.csr.entries * blocks.unit() * sizeof *sums));
  *values = sums;

  unsigned *strays, found;
  HM_TRY(HM_TEMPORARY(arena, 1, &strays));
  HM_TRY(hm_set_bytes(strays, 0, sizeof *strays));
  for (int b = 0; b < parts_of(a); b++) {
    HM_ARENA(scalar_arena);
    const hm_scalar *scalars;
    Part part;
    bool sorted;
    HM_TRY(find_part(a, b, blocks, &part));
    HM_TRY(hm_structure_is_sorted(hm_matrix_structure(a.block[b]), &sorted));
    HM_TRY(hm_matrix_read_values(a.block[b], &scalar_arena, &scalars));

    part.csr.value = const_cast<hm_scalar *>(scalars);
    HM_TRY(add_part(part, sorted, blocks.with(sums), blocks.height, strays));
  }

  HM_TRY(hm_download(&found, strays, sizeof found));
  return found ? hm_fail(HM_ERROR_UNSUPPORTED, "a matrix of the hierarchy has been given new nonzeros") : HM_OK;
}
} // namespace hm
