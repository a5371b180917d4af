/* The bound on device memory, and sizes that 32-bit indices cannot hold. */
#include "shapes.h"
#include "sparse/triangular/factors.h"
#include "vector/scatter_plan.h"

enum { ROWS = 6000, COLUMNS = 3000000, LENGTH_RULES = 10 };

/* Row lengths that make slices pad, or make segments short. */
static int row_length(int rule, int row)
{
  switch (rule) {
  case 0: return 1;
  case 1: return row % 2;
  case 2: return row % 3 ? 0 : 2;
  case 3: return row % 64 ? 1 : 17;
  case 4: return row % 32 ? 0 : 40;
  case 5: return row % 512 ? 1 : 250;
  case 6: return row % 67;
  case 7: return 1 + 600 / (1 + below(600));
  case 8: return row == ROWS / 2 ? 5000 : 0;
  default: return row % 5 ? 0 : 1;
  }
}

static void check_memory(matrix a)
{
  const double csr_bytes = (double)(a.entries * (sizeof(hm_scalar) + 4) + (a.rows + 1) * 4);
  hm_matrix *s = device_matrix(&a, &(hm_format){.sell = true});
  OK(hm_matrix_build_form(s, false));
  hm_scalar *diagonal;
  OK(HM_NEW(a.rows, &diagonal));
  OK(hm_matrix_diagonal(s, diagonal)); /* which loads the values */
  OK(hm_free(&diagonal));
  const double ratio = (double)hm_counters()->bytes_in_use / csr_bytes;
  if (ratio > 1.25) fail_test(__FILE__, __LINE__, "the device holds %.3f times the bytes of CSR", ratio);
  OK(hm_matrix_release(&s));
  free_matrix(&a);
}

static void expect_refusal(hm_status status)
{
  CHECK(status == HM_ERROR_TOO_LARGE);
  CHECK(strstr(hm_error_text(), "2^31") && strstr(hm_error_text(), "more ranks"));
}

/* The column arrays are missing, so a refusal that came only after reading them would crash. */
static void check_refusals(void)
{
  const hm_index many = HM_INDEX64 ? (hm_index)(((int64_t)1 << 32) + 5) : INT32_MAX;
  const hm_index none[] = {0, 0}, all[] = {0, many};
  const hm_pattern patterns[] = {{1, many, none, NULL}, {1, 1, all, NULL}};
  hm_scatter_plan plan;
  describe_case("refusals");
  for (int i = 0; i < LENGTH(patterns); i++) {
    hm_structure *structure;
    hm_factors *factors;
    hm_csr csr;
    expect_refusal(hm_structure_from_host(patterns + i, &structure));
    expect_refusal(hm_csr_upload(patterns + i, &csr));
    expect_refusal(hm_factors_create(patterns + i, NULL, NULL, &factors));
    CHECK(!structure && !factors);
  }
  expect_refusal(hm_scatter_plan_create((int64_t)1 << 31, NULL, NULL, 1, false, &plan));
  OK(hm_scatter_plan_destroy(&plan));
}

void test_limits(void)
{
  for (int rule = 0; rule < LENGTH_RULES; rule++) {
    for (int columns = ROWS; columns <= COLUMNS; columns *= COLUMNS / ROWS) {
      for (int i = 0; i < ROWS; i++) add_random(i, 0, columns, row_length(rule, i));
      const matrix a = finish_matrix("", ROWS, columns);
      describe_case("length rule %d, %d columns", rule, columns);
      check_memory(a);
    }
  }
  check_memory(stencil(77, 71, 1));
  check_memory(stencil(31, 33, 3));
  check_refusals();
}
