/* ILU(0) and the triangular solves against dense elimination. */
#include "sparse/triangular/factors.h"
#include "shapes.h"

static const hm_pivot_rule rule = {.tolerance = (hm_real)1e-6};

static void make_dominant(matrix *a)
{
  FOR_EACH_ENTRY(a, i, p)
  if (a->pattern.column[p] == i) a->value[p] += (hm_real)(8 * (a->pattern.start[i + 1] - a->pattern.start[i] + 1));
}

/* Dense L and U in one array, by rows. */
static hm_scalar *reference_factors(const matrix *a)
{
  const size_t n = a->rows;
  const hm_index *column = a->pattern.column;
  hm_scalar *lu = new_scalars(n * n);
  FOR_EACH_ENTRY(a, i, p) lu[i * n + column[p]] = a->value[p];
  FOR_EACH_ENTRY(a, i, p)
  {
    const hm_index k = column[p];
    if (k >= i) continue;
    const hm_scalar multiplier = lu[i * n + k] /= lu[k * n + k];
    for (hm_index q = p + 1; q < a->pattern.start[i + 1]; q++)
      lu[i * n + column[q]] -= multiplier * lu[k * n + column[q]];
  }
  return lu;
}

/* b = L U x, or its transpose times x, in the numbering of the unpermuted matrix. */
static hm_scalar *right_side(const hm_scalar *lu, size_t n, bool transposed, hm_index *const order[2],
                             const hm_scalar *x)
{
  hm_scalar *middle = new_scalars(n), *b = new_scalars(n);
  for (size_t i = 0; i < n; i++) {
    for (size_t j = i; j < n; j++)
      middle[i] += (transposed ? (i == j ? 1 : lu[j * n + i]) : lu[i * n + j]) * x[order[!transposed][j]];
    for (size_t j = 0; j <= i; j++)
      b[order[transposed][i]] += (transposed ? lu[j * n + i] : i == j ? 1 : lu[i * n + j]) * middle[j];
  }
  free(middle);
  return b;
}

static void check_solves(hm_factors *factors, const hm_scalar *lu, size_t n, hm_index *const order[2])
{
  for (int turn = 0; turn < 3; turn++) {
    const bool transposed = turn == 1, in_place = turn == 2;
    hm_scalar *x = small_scalars(n), *b = right_side(lu, n, transposed, order, x);
    hm_scalar *device_b = on_device(b, n), *device_x = on_device(b, n);
    OK(hm_factors_solve(factors, transposed, in_place ? device_x : device_b, device_x));
    EXPECT_NEAR(device_x, x, n, ROUNDING);
    OK(HM_RELEASE_ALL(&device_b, &device_x));
    free(x);
    free(b);
  }
}

static hm_index *new_order(size_t n, bool shuffled)
{
  hm_index *order;
  OK(HM_HOST_NEW(n, &order));
  for (int i = 0; i < (int)n; i++) {
    const int j = shuffled ? below(i + 1) : i;
    order[i] = order[j];
    order[j] = i;
  }
  return order;
}

static bool pivot_is_suspect(hm_factors *factors, const matrix *a)
{
  hm_scalar *values = on_device(a->value, a->entries);
  bool suspect;
  OK(hm_factors_compute(factors, values, NULL, &rule, &suspect));
  OK(hm_free(&values));
  return suspect;
}

static void check_factors(matrix a, bool permuted)
{
  const size_t n = a.rows;
  hm_index *const order[] = {new_order(n, permuted), new_order(n, permuted)};
  hm_factors *factors;
  OK(hm_factors_create(&a.pattern, permuted ? order[0] : NULL, permuted ? order[1] : NULL, &factors));
  CHECK(factors);
  /* First the device factors; then new values, factored on the host, take their place. */
  for (int uploaded = 0; uploaded < 2; uploaded++) {
    for (size_t p = 0; p < a.entries; p++) a.value[p] = small_scalar();
    make_dominant(&a);
    hm_scalar *lu = reference_factors(&a);
    if (uploaded) {
      FOR_EACH_ENTRY(&a, i, p)
      a.value[p] = a.pattern.column[p] == i ? 1 / lu[i * n + i] : lu[i * n + a.pattern.column[p]];
      OK(hm_factors_upload(factors, a.value));
    } else {
      CHECK(!pivot_is_suspect(factors, &a));
    }
    check_solves(factors, lu, n, order);
    free(lu);
  }
  if (n) {
    a.value[0] = 0;
    CHECK(pivot_is_suspect(factors, &a));
    CHECK(hm_factors_solve(factors, false, NULL, NULL) != HM_OK);
  }
  OK(hm_factors_destroy(&factors));
  free(order[0]);
  free(order[1]);
  free_matrix(&a);
}

static matrix with_diagonal(const char *name, int n, int longest_row)
{
  for (int i = 0; i < n; i++) add_entry(i, i);
  return random_matrix(name, n, n, longest_row);
}

void test_factors(void)
{
  for (int permuted = 0; permuted < 2; permuted++) {
    check_factors(with_diagonal("0 x 0", 0, 0), permuted);
    check_factors(with_diagonal("diagonal", 70, 0), permuted);
    check_factors(with_diagonal("random", 203, 7), permuted);
    check_factors(with_diagonal("nearly full", 75, 300), permuted);
    check_factors(stencil(150, 1, 1), permuted);
    check_factors(stencil(512, 1, 1), permuted);
    check_factors(stencil(19, 17, 1), permuted);
    check_factors(stencil(5, 6, 3), permuted);
    add_run(299, 0, 300, 1);
    add_run(0, 0, 300, 1);
    check_factors(with_diagonal("arrow", 300, 1), permuted);
  }
  hm_factors *factors;
  add_run(0, 0, 2, 1);
  add_entry(1, 0);
  matrix a = finish_matrix("missing diagonal", 2, 2);
  OK(hm_factors_create(&a.pattern, NULL, NULL, &factors));
  CHECK(!factors);
  free_matrix(&a);
}
