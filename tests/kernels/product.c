/* Sparse products against a serial triple loop. */
#include "sparse/product.h"
#include "shapes.h"

static hm_csr upload(const matrix *a)
{
  hm_csr csr;
  OK(hm_csr_upload(&a->pattern, &csr));
  csr.value = on_device(a->value, a->entries);
  return csr;
}

static matrix reference_product(const matrix *a, const matrix *b)
{
  const hm_pattern *right = &b->pattern;
  FOR_EACH_ENTRY(a, i, p)
  {
    const hm_index k = a->pattern.column[p];
    for (hm_index q = right->start[k]; q < right->start[k + 1]; q++) add_entry((int)i, (int)right->column[q]);
  }
  const matrix c = finish_matrix(a->name, (int)a->rows, (int)b->columns);
  hm_scalar *row = new_scalars(b->columns);
  for (size_t i = 0; i < a->rows; i++) {
    for (hm_index p = a->pattern.start[i]; p < a->pattern.start[i + 1]; p++) {
      const hm_index k = a->pattern.column[p];
      for (hm_index q = right->start[k]; q < right->start[k + 1]; q++)
        row[right->column[q]] += a->value[p] * b->value[q];
    }
    for (hm_index p = c.pattern.start[i]; p < c.pattern.start[i + 1]; p++) {
      c.value[p] = row[c.pattern.column[p]];
      row[c.pattern.column[p]] = 0;
    }
  }
  free(row);
  return c;
}

static void check_product(matrix a, matrix b)
{
  matrix expected = reference_product(&a, &b);
  hm_csr left = upload(&a), right = upload(&b), c;
  hm_derived_pattern got;
  OK(hm_product_pattern(&left, &right, &c, NULL));
  bool sorted;
  OK(hm_csr_is_sorted(&right, &sorted));
  OK(hm_csr_download(&c, &got));
  CHECK(!memcmp(got.start, expected.pattern.start, (a.rows + 1) * sizeof(hm_index)));
  CHECK(!memcmp(got.column, expected.pattern.column, expected.entries * sizeof(hm_index)));
  OK(HM_NEW(c.entries, &c.value));
  for (int repeat = 0; repeat < 2; repeat++) {
    OK(hm_product_values(&left, &right, &c, (hm_product_form){1, 1, 1, .repeats = !sorted}));
    EXPECT(c.value, expected.value, expected.entries);
  }
  hm_derived_free(&got);
  OK(hm_csr_release(&left));
  OK(hm_csr_release(&right));
  OK(hm_csr_release(&c));
  free_matrix(&a);
  free_matrix(&b);
  free_matrix(&expected);
}

/* Reverses each row, and gives its second entry the first one's column. */
static matrix disordered(matrix a)
{
  hm_index *column = (hm_index *)a.pattern.column;
  for (size_t i = 0; i < a.rows; i++) {
    const hm_index first = a.pattern.start[i], last = a.pattern.start[i + 1] - 1;
    for (hm_index p = first, q = last; p < q; p++, q--) {
      const hm_index moved = column[p];
      column[p] = column[q];
      column[q] = moved;
    }
    if (first < last) column[first + 1] = column[first];
  }
  return a;
}

/* A kernel could have made this: the host has neither its pattern nor its values. */
static hm_matrix *born_on_device(const matrix *a, const hm_format *format)
{
  hm_csr csr = upload(a);
  hm_structure *structure;
  hm_scalar *values;
  hm_matrix *m;
  OK(hm_structure_from_device(&csr, &structure));
  OK(hm_matrix_create(structure, format, &m));
  OK(hm_structure_release(&structure));
  OK(hm_matrix_acquire_values(m, HM_WRITE, false, &values));
  OK(hm_copy(values, csr.value, a->entries * sizeof *values));
  OK(hm_buffer_written(hm_matrix_buffer(m), HM_ON_DEVICE, hm_whole(hm_matrix_buffer(m))));
  OK(hm_csr_release(&csr));
  return m;
}

static hm_matrix *transpose_times_itself(hm_matrix *a, const hm_format *format)
{
  HM_ARENA(arena);
  hm_structure *transpose, *structure;
  const int32_t *source;
  hm_csr left, right, c;
  hm_matrix *product;
  OK(hm_structure_csr(hm_matrix_structure(a), &right));
  OK(hm_matrix_read_values(a, &arena, (const hm_scalar **)&right.value));
  OK(hm_structure_transpose(hm_matrix_structure(a), &transpose, &source));
  OK(hm_structure_csr(transpose, &left));
  OK(HM_TEMPORARY(&arena, left.entries, &left.value));
  OK(hm_gather(left.entries, source, right.value, left.value));

  OK(hm_product_pattern(&left, &right, &c, NULL));
  OK(hm_structure_from_device(&c, &structure));
  OK(hm_structure_csr(structure, &c));
  OK(hm_matrix_create(structure, format, &product));
  OK(hm_structure_release(&structure));
  OK(hm_matrix_acquire_values(product, HM_WRITE, false, &c.value));
  OK(hm_product_values(&left, &right, &c, (hm_product_form){1, 1, 1, false}));
  OK(hm_buffer_written(hm_matrix_buffer(product), HM_ON_DEVICE, hm_whole(hm_matrix_buffer(product))));
  return product;
}

/* A^T A x, as one matrix and as two multiplies. Only counts cross the bus: fewer bytes than the matrix has rows. */
static void check_no_host_copy(const hm_format *format)
{
  matrix a = random_matrix("born on the device", 3000, 2000, 6);
  hm_scalar *x = small_scalars(a.columns), *middle = new_scalars(a.rows), *expected = new_scalars(a.columns);
  reference_multiply(&a, 1, x, middle);
  FOR_EACH_ENTRY(&a, i, p) expected[a.pattern.column[p]] += a.value[p] * middle[i];
  hm_scalar *device_x = on_device(x, a.columns), *y = on_device(x, a.columns), *z = on_device(x, a.columns), *ax;
  hm_matrix *m = born_on_device(&a, format);
  OK(HM_NEW(a.rows, &ax));

  const hm_device_counters before = *hm_counters();
  hm_matrix *product = transpose_times_itself(m, format);
  OK(hm_matrix_multiply(product, false, &(hm_multiply){.x = device_x, .y = y}));
  OK(hm_matrix_multiply(m, false, &(hm_multiply){.x = device_x, .y = ax}));
  OK(hm_matrix_multiply(m, true, &(hm_multiply){.x = ax, .y = z}));
  CHECK(hm_counters()->bytes_to_device == before.bytes_to_device);
  CHECK(hm_counters()->bytes_to_host - before.bytes_to_host < a.columns);
  EXPECT(y, expected, a.columns);
  EXPECT(z, expected, a.columns);

  OK(hm_matrix_release(&m));
  OK(hm_matrix_release(&product));
  OK(HM_RELEASE_ALL(&device_x, &y, &z, &ax));
  free(x);
  free(middle);
  free(expected);
  free_matrix(&a);
}

void test_product(void)
{
  static const struct {
    const char *name;
    int rows, inner, columns, left_row, right_row;
  } cases[] = {
      {"no rows", 0, 5, 5, 0, 3},
      {"no inner size", 9, 0, 7, 0, 0},
      {"empty right", 9, 9, 9, 4, 0},
      {"short rows", 101, 67, 83, 5, 4},
      {"long left", 5, 300, 40, 400, 3},
      {"long right", 7, 9, 3000, 4, 700},
      {"nearly full", 20, 70, 70, 99, 99},
      {"far columns", 33, 50, 200000, 9, 9},
      {"long and far", 4, 9, 900000, 9, 900},
  };
  for (int i = 0; i < LENGTH(cases); i++) {
    const matrix a = random_matrix(cases[i].name, cases[i].rows, cases[i].inner, cases[i].left_row);
    check_product(a, random_matrix("", cases[i].inner, cases[i].columns, cases[i].right_row));
    const matrix left = disordered(random_matrix(cases[i].name, cases[i].rows, cases[i].inner, cases[i].left_row));
    check_product(left, disordered(random_matrix("", cases[i].inner, cases[i].columns, cases[i].right_row)));
  }
  check_no_host_copy(&(hm_format){.sell = true});
  check_no_host_copy(&(hm_format){.sell = false});
  const matrix square = stencil(7, 5, 2);
  check_product(square, stencil(7, 5, 2));
  add_entry(0, 0);
  const matrix left = finish_matrix("empty product", 2, 2);
  add_entry(1, 1);
  check_product(left, finish_matrix("", 2, 2));
}
