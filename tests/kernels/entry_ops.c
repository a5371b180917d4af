/* The operations on each stored entry, in CSR and in SELL layouts. */
#include "shapes.h"

static void expect_values(hm_matrix *s, const matrix *a)
{
  HM_ARENA(arena);
  const hm_scalar *values;
  OK(hm_matrix_read_values(s, &arena, &values));
  EXPECT(values, a->value, a->entries);
}

/* An operation that touched the padding would not show in the values, but it does in a multiply. */
static void expect_product(hm_matrix *s, const matrix *a, const hm_scalar *x, const hm_scalar *device_x)
{
  hm_scalar *y = new_scalars(a->rows), *device_y = on_device(y, a->rows);
  reference_multiply(a, 1, x, y);
  OK(hm_matrix_multiply(s, false, &(hm_multiply){.x = device_x, .y = device_y}));
  EXPECT(device_y, y, a->rows);
  OK(hm_free(&device_y));
  free(y);
}

static void check_mapped_load(hm_matrix *s, matrix *a, const hm_scalar *in, const hm_scalar *device_in)
{
  int32_t *map, *device_map;
  OK(HM_HOST_NEW(a->entries, &map));
  for (size_t p = 0; p < a->entries; p++) a->value[p] = in[map[p] = below((int)a->entries)];
  OK(HM_CLONE(map, a->entries, &device_map));
  OK(hm_matrix_change(s, &(hm_entry_op){.kind = HM_LOAD, .in = device_in, .map = device_map}));
  expect_values(s, a);
  OK(hm_free(&device_map));
  free(map);
}

static void check_diagonal(hm_matrix *s, const matrix *a)
{
  hm_scalar *diagonal = new_scalars(a->rows), *out = on_device(diagonal, a->rows);
  FOR_EACH_ENTRY(a, i, p) if (a->pattern.column[p] == i) diagonal[i] = a->value[p];
  OK(hm_matrix_diagonal(s, out));
  EXPECT(out, diagonal, a->rows);
  OK(hm_free(&out));
  free(diagonal);
}

static void check_operations(matrix *a, const hm_format *format)
{
  const size_t longest = a->entries + a->rows + a->columns + 1;
  const hm_scalar factor = small_scalar(), infinite = INFINITY;
  hm_scalar *in = small_scalars(longest), *device_in = on_device(in, longest);
  const hm_index *column = a->pattern.column;
  hm_matrix *s = device_matrix(a, format);
  OK(hm_matrix_build_form(s, false));
  expect_product(s, a, in, device_in);
  expect_values(s, a);
  const int64_t uploads = hm_matrix_work_done(s).value_uploads;
  OK(hm_matrix_change(s, &(hm_entry_op){.kind = HM_SCALE, .factor = &infinite}));
  check_mapped_load(s, a, in, device_in);

  OK(hm_matrix_change(s, &(hm_entry_op){.kind = HM_ADD_SCALED, .factor = &factor, .in = device_in}));
  OK(hm_matrix_change(s, &(hm_entry_op){.kind = HM_SCALE, .factor = &factor}));
  OK(hm_matrix_change(s, &(hm_entry_op){.kind = HM_SHIFT, .factor = &factor}));
  FOR_EACH_ENTRY(a, i, p) a->value[p] = (a->value[p] + factor * in[p]) * factor + (column[p] == i ? factor : 0);
  expect_values(s, a);
  expect_product(s, a, in, device_in);
  check_diagonal(s, a);

  OK(hm_matrix_change(s, &(hm_entry_op){.kind = HM_SCALE_SIDES, .in = device_in, .right = device_in + 1}));
  OK(hm_matrix_change(s, &(hm_entry_op){.kind = HM_SCALE_SIDES, .right = device_in}));
  FOR_EACH_ENTRY(a, i, p) a->value[p] *= in[i] * in[column[p] + 1] * in[column[p]];
  hm_scalar *kept;
  OK(hm_matrix_acquire_values(s, HM_READ, true, &kept));
  expect_values(s, a);

  OK(hm_matrix_change(s, &(hm_entry_op){.kind = HM_ZERO}));
  memset(a->value, 0, a->entries * sizeof *a->value);
  expect_values(s, a);
  expect_product(s, a, in, device_in);
  CHECK(hm_matrix_work_done(s).value_uploads == uploads);
  OK(hm_matrix_release(&s));
  OK(hm_free(&device_in));
  free(in);
}

void test_entry_ops(void)
{
  static const hm_format formats[] = {
      {.sell = false},
      {.sell = true},
      {.sell = true, .request = {.height = 1}},
      {.sell = true, .request = {.height = 8, .panels = 3, .long_row = 5}},
      {.sell = true, .request = {.height = 64, .panels = 2}},
  };
  for (int f = 0; f < LENGTH(formats); f++) {
    for (int i = 0; i < AWKWARD_SHAPES; i++) {
      matrix a = awkward_shape(i);
      describe_case("%s, format %d", a.name, f);
      check_operations(&a, formats + f);
      free_matrix(&a);
    }
  }
}
