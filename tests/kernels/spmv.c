/* Every SpMV kernel and layout against a serial loop over CSR. */
#include "shapes.h"
#include "sparse/sell/panel.h"

#include <dirent.h>

/* A matrix with the operands and results of its multiplies. The second x has an Inf and a NaN. */
typedef struct {
  matrix a;
  hm_scalar *x[2], *z, *y;
  hm_scalar *product, *sum, *difference, *tainted;
} problem;

static problem pose(matrix a)
{
  problem p = {.a = a, .product = new_scalars(a.rows), .sum = small_scalars(a.rows)};
  hm_scalar *x = small_scalars(a.columns);
  p.x[0] = on_device(x, a.columns);
  p.z = on_device(p.sum, a.rows);
  p.y = on_device(p.sum, a.rows);
  p.difference = on_host(p.z, a.rows);
  p.tainted = new_scalars(a.rows);
  reference_multiply(&a, 1, x, p.product);
  reference_multiply(&a, 1, x, p.sum);
  reference_multiply(&a, -1, x, p.difference);
  if (a.entries) {
    x[0] = NAN; /* where careless padding would point */
    x[a.pattern.column[a.entries / 2]] = INFINITY;
  }
  p.x[1] = on_device(x, a.columns);
  reference_multiply(&a, 1, x, p.tainted);
  free(x);
  return p;
}

static void drop(problem *p)
{
  OK(HM_RELEASE_ALL(p->x, p->x + 1, &p->z, &p->y));
  free(p->product);
  free(p->sum);
  free(p->difference);
  free(p->tainted);
  free_matrix(&p->a);
}

static void check_multiply(problem *p, hm_matrix *s, hm_multiply m, const hm_scalar *expected)
{
  m.y = p->y;
  if (m.addend == p->y) OK(hm_copy(p->y, p->z, p->a.rows * sizeof *p->y));
  else fill_with_nan(p->y, p->a.rows);
  OK(hm_matrix_multiply(s, false, &m));
  EXPECT(p->y, expected, p->a.rows);
}

/* The two columns are the problem's two x. */
static void check_columns(const problem *p, const hm_format *format)
{
  const size_t m = p->a.rows, n = p->a.columns;
  hm_scalar *x, *y;
  if (!m || !n) return;
  OK(HM_NEW(2 * n, &x));
  OK(HM_NEW(2 * m, &y));
  for (int j = 0; j < 2; j++) OK(hm_copy(x + j * n, p->x[j], n * sizeof *x));
  hm_matrix *s = device_matrix(&p->a, format);
  OK(hm_matrix_build_form(s, false));
  OK(hm_matrix_multiply_columns(s, false, &(hm_block_multiply){2, x, y, (int64_t)n, (int64_t)m, false}));
  EXPECT(y, p->product, m);
  EXPECT(y + m, p->tainted, m);
  OK(hm_matrix_release(&s));
  OK(HM_RELEASE_ALL(&x, &y));
}

static hm_sell_info check_format(problem *p, const hm_format *format)
{
  hm_matrix *s = device_matrix(&p->a, format);
  OK(hm_matrix_build_form(s, false));
  check_multiply(p, s, (hm_multiply){.x = p->x[0]}, p->product);
  check_multiply(p, s, (hm_multiply){.x = p->x[0], .addend = p->y}, p->sum);
  check_multiply(p, s, (hm_multiply){.x = p->x[1]}, p->tainted);
  check_multiply(p, s, (hm_multiply){.x = p->x[0], .addend = p->z, .subtract = true}, p->difference);
  const hm_sell_info info = format->sell ? *hm_matrix_sell_info(s) : (hm_sell_info){0};
  OK(hm_matrix_release(&s));
  return info;
}

static hm_sell_info check_request(problem *p, hm_sell_request r)
{
  describe_case("%s, kernel %d, height %d, block_y %d, chunks %d x %d, long row %d, window %d, panels %d", p->a.name,
                r.kernel, r.height, r.block_y, r.chunks_per_block, r.chunk_size, r.long_row, r.sort_window, r.panels);
  const hm_sell_info info = check_format(p, &(hm_format){.sell = true, .request = r});
  CHECK(!r.kernel || info.choice.kernel == r.kernel);
  CHECK(!r.height || info.choice.height == r.height);
  CHECK(!r.panels || info.choice.panels == r.panels);
  CHECK(!r.long_row || info.choice.long_row == r.long_row);
  CHECK(r.sort_window != 1 || !info.totals.sorted_slices);
  return info;
}

static void tally(hm_sell_totals *seen, const hm_sell_totals *totals)
{
  for (int e = HM_DIAGONALS; e <= HM_FULL; e++) seen->slices_by_encoding[e] += totals->slices_by_encoding[e];
  seen->shared_slices += totals->shared_slices;
  seen->sorted_slices += totals->sorted_slices;
  seen->segments += totals->segments;
  seen->long_rows += totals->long_rows;
}

void test_spmv(void)
{
  problem problems[AWKWARD_SHAPES];
  for (int i = 0; i < AWKWARD_SHAPES; i++) problems[i] = pose(awkward_shape(i));
  for (int kernel = 0; kernel <= HM_KERNEL_BLOCK_PER_SLICE; kernel++) {
    for (int height = 1; height <= HM_MAX_HEIGHT; height *= 2) {
      hm_sell_totals seen = {0};
      for (int i = 0; i < AWKWARD_SHAPES; i++) {
        /* Panels would part the far columns, and some kernels would keep every row in a slice. */
        const hm_sell_request request = {.kernel = kernel, .height = height, .panels = 1, .long_row = 700};
        const hm_sell_info info = check_request(problems + i, request);
        tally(&seen, &info.totals);
      }
      describe_case("features met by kernel %d at height %d", kernel, height);
      CHECK(seen.segments > seen.long_rows && seen.long_rows > 0);
      /* In lower slices these save no bytes. */
      const int64_t *slices = seen.slices_by_encoding;
      CHECK(height < 8 || (slices[HM_DIAGONALS] > 0 && slices[HM_OFFSETS] > 0 && slices[HM_FULL] > 0));
      CHECK(height < 8 || (seen.shared_slices > 0 && seen.sorted_slices > 0));
    }
  }
  for (int i = 0; i < AWKWARD_SHAPES; i++) drop(problems + i);
}

/* Segments choose their encoding apart from slices, and the totals do not tell it. */
static void check_segment_encodings(const matrix *a, unsigned *seen)
{
  const hm_sell_choice choice = {.height = 32, .long_row = 64, .segment_length = 256, .sort_window = 1, .panels = 1};
  hm_sell_totals totals = {0};
  hm_segment *segments;
  hm_panel panel;
  hm_csr pattern;
  OK(hm_csr_upload(&a->pattern, &pattern));
  OK(hm_panel_pack(&pattern, &choice, 0, &panel, &totals));
  OK(HM_HOST_NEW(totals.segments, &segments));
  OK(hm_download(segments, panel.sell.segments, (size_t)totals.segments * sizeof *segments));
  for (int64_t s = 0; s < totals.segments; s++) *seen |= 1U << segments[s].encoding;
  free(segments);
  OK(hm_panel_destroy(&panel));
  OK(hm_csr_release(&pattern));
}

static hm_sell_request random_request(void)
{
  hm_sell_request r = {.kernel = below(3) ? below(10) : HM_KERNEL_EQUAL_CHUNKS};
  if (below(4)) r.height = 1 << below(7);
  if (below(2)) r.block_y = 2 << below(5);
  if (below(4)) r.chunk_size = 64 << below(5);
  if (below(2)) r.chunks_per_block = 1 + below(9);
  if (below(2)) r.long_row = below(4) ? 1 + below(40) : HM_MAX_WIDTH;
  if (below(2)) r.sort_window = below(2) ? 1 : 1 + below(200);
  if (below(2)) r.panels = 1 + below(5);
  return r;
}

/* The filled rows lie further apart than a slice's row map can span. */
static matrix distant_rows(void)
{
  for (int i = 0; i < 3; i++) add_random(i * HM_NO_OFFSET, 0, 50, 4);
  return finish_matrix("distant rows", 2 * HM_NO_OFFSET + 1, 50);
}

/* Swaps entries in each row but leaves its ends, from which a run of columns might be inferred. */
static matrix unsorted(matrix a)
{
  hm_index *column = (hm_index *)a.pattern.column;
  FOR_EACH_ENTRY(&a, i, p)
  {
    const hm_index first = a.pattern.start[i] + 1;
    if (p <= first || p + 1 == a.pattern.start[i + 1]) continue;
    const hm_index other = first + below((int)(p - first)), moved = column[p];
    column[p] = column[other];
    column[other] = moved;
  }
  return a;
}

void test_spmv_options(void)
{
  unsigned segment_encodings = 0;
  for (int i = 0; i < AWKWARD_SHAPES; i++) {
    problem p = pose(awkward_shape(i));
    for (hm_vendor_algorithm algorithm = HM_VENDOR_DEFAULT; algorithm <= HM_VENDOR_ALG2; algorithm++) {
      describe_case("%s, the vendor's algorithm %d", p.a.name, algorithm);
      check_format(&p, &(hm_format){.spmv = algorithm});
      check_columns(&p, &(hm_format){.spmm = algorithm});
    }
    check_columns(&p, &(hm_format){.sell = true});
    check_segment_encodings(&p.a, &segment_encodings);
    check_request(&p, (hm_sell_request){0});
    for (int trial = 0; trial < 16; trial++) check_request(&p, random_request());
    drop(&p);
    p = pose(unsorted(awkward_shape(i)));
    for (int trial = 0; trial < 3; trial++) check_request(&p, trial ? random_request() : (hm_sell_request){0});
    drop(&p);
  }
  CHECK(segment_encodings == (1U << HM_DIAGONALS | 1U << HM_OFFSETS | 1U << HM_FULL));
  problem p = pose(distant_rows());
  CHECK(check_request(&p, (hm_sell_request){.height = 4, .sort_window = 1, .long_row = 9}).totals.slices == 3);
  drop(&p);
}

/* With HIPMAT_TEST_FULL set, each file meets every pair of kernel and height. Otherwise each meets two or three. */
void test_spmv_files(void)
{
  enum { HEIGHTS = 7, PAIRS = 10 * HEIGHTS, SHARES = 33 };
  const char *data = getenv("HIPMAT_TEST_DATA");
  const int step = getenv("HIPMAT_TEST_FULL") ? 1 : SHARES;
  char folder[2048];
  struct dirent **names;
  int files = 0;
  if (!data) {
    puts("Skipped: HIPMAT_TEST_DATA is not set");
    exit(SKIPPED);
  }
  (void)snprintf(folder, sizeof folder, "%s/matrices", data);
  describe_case("%s", folder);
  const int count = scandir(folder, &names, NULL, alphasort);
  for (int n = 0; n < count; free(names[n++])) {
    if (!strstr(names[n]->d_name, ".mtx")) continue;
    problem p = pose(read_matrix(folder, names[n]->d_name));
    check_request(&p, (hm_sell_request){0});
    for (int pair = files++ % step; pair < PAIRS; pair += step)
      check_request(&p, (hm_sell_request){.kernel = pair / HEIGHTS, .height = 1 << pair % HEIGHTS});
    drop(&p);
  }
  CHECK(files > 0);
  free(names);
}
