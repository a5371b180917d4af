/* The kernels on dense arrays, and routes, against serial loops. */
#include "vector/vector.h"
#include "harness.h"
#include "vector/scatter_plan.h"

#include <time.h>

/* Operand j starts j entries into one array, so every alignment occurs. */
typedef struct {
  int n;
  hm_scalar *x, *device_x, *y, *device_y;
} operands;

static void check_combinations(const operands *o)
{
  static const int term_counts[] = {1, 2, 3, 4, 5, 9, 17, HM_MAX_TERMS};
  const hm_scalar *in[HM_MAX_TERMS];
  hm_scalar factor[HM_MAX_TERMS];
  for (int t = 0; t < LENGTH(term_counts); t++) {
    factor[0] = small_scalar();
    OK(hm_vector_set(o->n, factor, o->device_y));
    OK(hm_vector_shift(o->n, factor, o->device_y));
    for (int i = 0; i < o->n; i++) o->y[i] = 2 * factor[0] * factor[0];
    in[0] = o->device_y;
    for (int j = 1; j < term_counts[t]; j++) {
      in[j] = o->device_x + j - 1;
      factor[j] = small_scalar();
      for (int i = 0; i < o->n; i++) o->y[i] += factor[j] * o->x[i + j - 1];
    }
    OK(hm_vector_combine(o->n, term_counts[t], factor, in, o->device_y));
    EXPECT(o->device_y, o->y, (size_t)o->n);
  }
  hm_scalar *other = on_device(o->x, (size_t)o->n);
  OK(hm_vector_swap(o->n, other, o->device_y));
  EXPECT(other, o->y, (size_t)o->n);
  EXPECT(o->device_y, o->x, (size_t)o->n);
  OK(hm_free(&other));
}

static hm_scalar binary(hm_binary operation, hm_scalar a, hm_scalar b)
{
  switch (operation) {
  case HM_TIMES: return a * b;
  case HM_OVER: return b == 0 ? 0 : a / b;
  case HM_OVER_OR_ONE: return b == 0 ? a == 0 : a / b;
  case HM_LARGER: return (hm_real)fmax(creal(a), creal(b));
  case HM_SMALLER: return (hm_real)fmin(creal(a), creal(b));
  default: return (hm_real)fmax(magnitude(a), magnitude(b));
  }
}

static hm_scalar unary(hm_unary operation, hm_scalar a)
{
  switch (operation) {
  case HM_RECIPROCAL: return a == 0 ? 0 : 1 / a;
  case HM_MAGNITUDE: return (hm_real)magnitude(a);
  case HM_ROOT_OF_MAGNITUDE: return (hm_real)sqrt(magnitude(a));
  default: return (hm_scalar)conj(a);
  }
}

static void check_pointwise(const operands *o)
{
  for (hm_binary operation = HM_TIMES; operation <= HM_LARGER_MAGNITUDE; operation++) {
    for (int i = 0; i < o->n; i++) o->y[i] = binary(operation, o->x[i], o->x[i + 2]);
    OK(hm_vector_binary(o->n, operation, o->device_x, o->device_x + 2, o->device_y));
    EXPECT_NEAR(o->device_y, o->y, (size_t)o->n, ROUNDING);
  }
  for (hm_unary operation = HM_RECIPROCAL; operation <= HM_CONJUGATE; operation++) {
    for (int i = 0; i < o->n; i++) o->y[i] = unary(operation, o->x[i + 1]);
    OK(hm_vector_unary(o->n, operation, o->device_x + 1, o->device_y));
    EXPECT_NEAR(o->device_y, o->y, (size_t)o->n, ROUNDING);
  }
}

static void check_blocks(const operands *o, int size, bool transposed)
{
  const int n = o->n / size * size;
  hm_scalar *blocks = small_scalars((size_t)n * size), *device_blocks = on_device(blocks, (size_t)n * size);
  for (int row = 0; row < n; row++) {
    const int i = row % size, first = row - i;
    o->y[row] = 0;
    for (int j = 0; j < size; j++)
      o->y[row] += blocks[first * size + (transposed ? i * size + j : j * size + i)] * o->x[first + j];
  }
  OK(hm_block_diagonal_multiply(n, size, transposed, device_blocks, o->device_x, o->device_y));
  EXPECT(o->device_y, o->y, (size_t)n);
  OK(hm_free(&device_blocks));
  free(blocks);
}

static void check_dots(const operands *o, int count, bool conjugate)
{
  const hm_scalar *y[HM_MAX_SUMS] = {0};
  hm_scalar result[HM_MAX_SUMS];
  for (int j = 0; j < count; j++) y[j] = o->device_x + j + 2;
  OK(hm_vector_dots(o->n, o->device_x, count, y, conjugate, result));
  for (int j = 0; j < count; j++) {
    hm_scalar sum = 0;
    for (int i = 0; i < o->n; i++) sum += o->x[i] * (conjugate ? (hm_scalar)conj(o->x[i + j + 2]) : o->x[i + j + 2]);
    CHECK(result[j] == sum);
  }
}

static void check_reductions(const operands *o)
{
  long double _Complex expected[4] = {0}; /* a long serial sum in double drifts further than the device's tree */
  hm_scalar result;
  for (int i = 0; i < o->n; i++) {
    expected[HM_SUM] += o->x[i];
    expected[HM_SUM_OF_MAGNITUDES] += magnitude(o->x[i]);
    expected[HM_SUM_OF_SQUARES] += o->x[i] * conj(o->x[i]);
    expected[HM_LARGEST_MAGNITUDE] = fmax(creal(expected[HM_LARGEST_MAGNITUDE]), magnitude(o->x[i]));
  }
  OK(hm_copy(o->device_y, o->device_x, (size_t)o->n * sizeof result));
  if (o->n) fill_with_nan(o->device_y + below(o->n), 1);
  for (hm_reduction reduction = HM_SUM; reduction <= HM_LARGEST_MAGNITUDE; reduction++) {
    OK(hm_vector_reduce(o->n, reduction, o->device_x, &result));
    CHECK(magnitude(result - expected[reduction]) <= ROUNDING * magnitude(expected[reduction]));
    OK(hm_vector_reduce(o->n, reduction, o->device_y, &result));
    CHECK(!o->n || isnan(creal(result)));
  }
}

static void check_route(const operands *o, hm_join join)
{
  int32_t *source, *target;
  hm_scatter_plan plan;
  hm_scalar *routed_on_host = new_scalars((size_t)o->n);
  OK(HM_HOST_NEW(o->n, &source));
  OK(HM_HOST_NEW(o->n, &target));
  for (int i = 0; i < o->n; i++) o->y[i] = routed_on_host[i] = small_scalar();
  OK(hm_upload(o->device_y, o->y, (size_t)o->n * sizeof *o->y));
  if (join == HM_SUM_OVER) memset(o->y, 0, (size_t)o->n * sizeof *o->y);
  for (int e = 0; e < o->n; e++) {
    const hm_scalar from = o->x[source[e] = below(o->n)];
    hm_scalar *to = o->y + (target[e] = below(o->n));
    if (join == HM_ADD || join == HM_SUM_OVER) *to += from;
    else if (join == HM_REPLACE || (join == HM_KEEP_LARGER) == (creal(*to) < creal(from))) *to = from;
  }
  OK(hm_scatter_plan_create(o->n, source, target, o->n, join == HM_SUM_OVER, &plan));
  OK(hm_scatter_on_device(&plan, join, o->device_x, o->device_y));
  hm_scatter_on_host(&plan, join, o->x, routed_on_host);
  EXPECT(o->device_y, o->y, (size_t)o->n);
  EXPECT(o->device_y, routed_on_host, (size_t)o->n);
  OK(hm_scatter_plan_destroy(&plan));
  free(source);
  free(target);
  free(routed_on_host);
}

static void check_timer(const operands *o)
{
  struct timespec before, after;
  double seconds = -1;
  clock_gettime(CLOCK_MONOTONIC, &before);
  OK(hm_timer_start());
  OK(hm_vector_set(o->n, o->x, o->device_y));
  OK(hm_timer_stop(&seconds));
  clock_gettime(CLOCK_MONOTONIC, &after);
  CHECK(seconds > 0 &&
        seconds <= (double)(after.tv_sec - before.tv_sec) + 1e-9 * (double)(after.tv_nsec - before.tv_nsec));
}

void test_vector(void)
{
  static const int sizes[] = {0, 1, 2, 63, 257, 1024, HM_BACKEND_EMU ? 9001 : 300007};
  static const int dot_counts[] = {1, 2, 3, 5, 9, 17, HM_MAX_SUMS};
  for (int s = 0; s < LENGTH(sizes); s++) {
    const size_t n = (size_t)sizes[s], padded = n + HM_MAX_TERMS + HM_MAX_SUMS;
    operands o = {.n = sizes[s], .x = small_scalars(padded), .y = new_scalars(n)};
    describe_case("%zu entries", n);
    o.x[3] = 0;
    o.x[n / 2] *= 3;
    o.device_x = on_device(o.x, padded);
    o.device_y = on_device(o.y, n);
    check_combinations(&o);
    check_pointwise(&o);
    for (int size = 1; size <= 6; size++) check_blocks(&o, size, size % 2);
    for (int c = 0; c < LENGTH(dot_counts); c++) check_dots(&o, dot_counts[c], (c + s) % 2);
    check_reductions(&o);
    if (n) check_timer(&o);
    for (hm_join join = HM_REPLACE; join <= HM_KEEP_SMALLER; join++) check_route(&o, join);
    OK(HM_RELEASE_ALL(&o.device_x, &o.device_y));
    free(o.x);
    free(o.y);
  }
}
