/* SOR on matrices that exist on the device alone, against the definition of a sweep. */
#include "sparse/triangular/sor.h"

#include "shapes.h"

static hm_matrix *without_host_copy(const matrix *a)
{
  const hm_format format = {.sell = true};
  hm_structure *structure;
  hm_matrix *result;
  hm_scalar *values;
  hm_csr pattern;
  OK(hm_csr_upload(&a->pattern, &pattern));
  OK(hm_structure_from_device(&pattern, &structure));
  OK(hm_matrix_create(structure, &format, &result));
  OK(hm_structure_release(&structure));

  hm_buffer *buffer = hm_matrix_buffer(result);
  OK(hm_matrix_acquire_values(result, HM_WRITE, false, &values));
  OK(hm_upload(values, a->value, a->entries * sizeof *values));
  OK(hm_buffer_written(buffer, HM_ON_DEVICE, hm_whole(buffer)));
  return result;
}

static void relax_row(const matrix *a, hm_real omega, const hm_scalar *b, hm_scalar *x, hm_index i)
{
  hm_scalar rest = b[i], diagonal = 0;
  for (hm_index p = a->pattern.start[i]; p < a->pattern.start[i + 1]; p++) {
    if (a->pattern.column[p] == i) diagonal = a->value[p];
    else rest -= a->value[p] * x[a->pattern.column[p]];
  }
  x[i] = (1 - omega) * x[i] + omega * rest / diagonal;
}

static void check_sweeps(matrix a)
{
  const hm_sor_settings settings = {{(hm_real)1.25, 0}, 1};
  const hm_index n = a.pattern.rows;
  hm_sor *sor = NULL;
  hm_sor_state state;
  describe_case("%s", a.name);
  FOR_EACH_ENTRY(&a, i, p)
  if (a.pattern.column[p] == i) a.value[p] += (hm_real)(8 * (a.pattern.start[i + 1] - a.pattern.start[i] + 1));
  hm_matrix *device = without_host_copy(&a);
  OK(hm_sor_prepare(&sor, device, settings, &state));
  CHECK(state == HM_SOR_READY && hm_sor_is_prepared(sor, device, settings, &state));

  hm_scalar *b = small_scalars(a.rows), *x = new_scalars(a.rows);
  hm_scalar *device_b = on_device(b, a.rows), *device_x = on_device(b, a.rows);
  fill_with_nan(device_x, a.rows);
  OK(hm_sor_relax(sor, (hm_sor_sweeps){true, true, true, 2}, device_b, device_x));
  for (int sweep = 0; sweep < 4; sweep++)
    for (hm_index i = 0; i < n; i++) relax_row(&a, settings.relaxation.omega, b, x, sweep % 2 ? n - 1 - i : i);
  EXPECT_NEAR(device_x, x, a.rows, ROUNDING);

  OK(HM_RELEASE_ALL(&device_b, &device_x));
  OK(hm_sor_destroy(&sor));
  OK(hm_matrix_release(&device));
  free(b);
  free(x);
  free_matrix(&a);
}

/* A grid of 6 by 4 has 9 diagonals. Each is one level for nodes, and three for single rows. */
static void check_schedules(void)
{
  matrix a = stencil(6, 4, 3);
  hm_matrix *device = without_host_copy(&a);
  const hm_triangles *by_node, *by_row;
  OK(hm_structure_triangles(hm_matrix_structure(device), HM_LARGEST_NODE, &by_node));
  OK(hm_structure_triangles(hm_matrix_structure(device), 1, &by_row));
  for (int t = HM_LOWER; t <= HM_UPPER; t++) CHECK(by_node->side[t].levels == 9 && by_row->side[t].levels == 27);
  CHECK(by_node->nodes == 24 && by_row->nodes == 72);

  const uint64_t launches = hm_counters()->launches;
  OK(hm_structure_triangles(hm_matrix_structure(device), 1, &by_row));
  CHECK(hm_counters()->launches == launches);
  OK(hm_matrix_release(&device));
  free_matrix(&a);
}

void test_sor(void)
{
  static const int sizes[][2] = {{0, 0}, {70, 0}, {531, 7}, {75, 300}}; /* rows, and the longest */
  for (int s = 0; s < LENGTH(sizes); s++) {
    for (int i = 0; i < sizes[s][0]; i++) add_entry(i, i);
    check_sweeps(random_matrix("random", sizes[s][0], sizes[s][0], sizes[s][1]));
  }
  check_sweeps(stencil(300, 1, 1));
  check_schedules();
}
