/* Sparse products against a serial triple loop. */
#include "sparse/spgemm.h"
#include "shapes.h"
#include "sparse/csr.h"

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
  OK(hm_csr_product_pattern(&left, &right, &c));
  OK(hm_csr_download(&c, &got));
  CHECK(!memcmp(got.start, expected.pattern.start, (a.rows + 1) * sizeof(hm_index)));
  CHECK(!memcmp(got.column, expected.pattern.column, expected.entries * sizeof(hm_index)));
  OK(HM_NEW(c.entries, &c.value));
  for (int repeat = 0; repeat < 2; repeat++) {
    OK(hm_spgemm_values(&left, &right, &c));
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

void test_spgemm(void)
{
  static const struct {
    const char *name;
    int rows, inner, columns, left_row, right_row;
  } cases[] = {
      {"no rows", 0, 5, 5, 0, 3},          {"no inner size", 9, 0, 7, 0, 0},      {"empty right", 9, 9, 9, 4, 0},
      {"short rows", 101, 67, 83, 5, 4},   {"long left", 5, 300, 40, 400, 3},     {"long right", 7, 9, 3000, 4, 700},
      {"nearly full", 20, 70, 70, 99, 99}, {"far columns", 33, 50, 200000, 9, 9},
  };
  for (int i = 0; i < LENGTH(cases); i++) {
    const matrix a = random_matrix(cases[i].name, cases[i].rows, cases[i].inner, cases[i].left_row);
    check_product(a, random_matrix("", cases[i].inner, cases[i].columns, cases[i].right_row));
  }
  const matrix square = stencil(7, 5, 2);
  check_product(square, stencil(7, 5, 2));
  add_entry(0, 0);
  const matrix left = finish_matrix("empty product", 2, 2);
  add_entry(1, 1);
  check_product(left, finish_matrix("", 2, 2));
}
