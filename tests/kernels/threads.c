/* What the host threads share, at sizes that they do share, gives the same with any number of them. */
#include "host/workers.h"
#include "shapes.h"

static const int counts[] = {1, 2, 5};

/* Sizes around the ends of the staging buffers. */
static void check_copies(void)
{
  enum { MEBI = 1 << 20, MOST = 25 * MEBI };
  const size_t sizes[] = {4 * MEBI - 1, 4 * MEBI, 8 * MEBI, 8 * MEBI + 1, MOST - 3};
  unsigned char *sent, *received, *device;
  OK(HM_HOST_NEW(MOST, &sent));
  OK(HM_HOST_NEW(MOST, &received));
  for (size_t i = 0; i < MOST; i++) sent[i] = (unsigned char)(1 + (i * 2654435761U >> 13) % 255);
  for (int s = 0; s < LENGTH(sizes); s++) {
    describe_case("a copy of %zu bytes with %d threads", sizes[s], hm_workers());
    hm_host_zero(received, sizes[s] + 1);
    OK(hm_clone(sent + s % 3, sizes[s], &device));
    OK(hm_download(received, device, sizes[s]));
    CHECK(!memcmp(received, sent + s % 3, sizes[s]) && !received[sizes[s]]);
    OK(hm_release(&device));
  }
  free(sent);
  free(received);
}

static void check_transpose(const matrix *a)
{
  hm_derived_pattern t;
  describe_case("a transpose with %d threads", hm_workers());
  OK(hm_transpose(&a->pattern, &t));
  CHECK(hm_entries(&t.pattern) == hm_entries(&a->pattern));
  for (hm_index j = 0; j < t.pattern.rows; j++) {
    for (hm_index p = t.start[j]; p < t.start[j + 1]; p++) {
      const hm_index i = t.column[p], source = t.source[p];
      CHECK(p == t.start[j] || t.column[p - 1] < i);
      CHECK(source >= a->pattern.start[i] && source < a->pattern.start[i + 1] && a->pattern.column[source] == j);
    }
  }
  hm_derived_free(&t);
}

static hm_status fail_at_seven(void *context, int piece)
{
  return piece == 7 ? hm_fail(HM_ERROR_TOO_LARGE, "%s %d", (char *)context, piece) : HM_OK;
}

static void check_failure(void)
{
  char word[] = "piece";
  describe_case("a failure with %d threads", hm_workers());
  (void)hm_fail(HM_OK, "an earlier message");
  CHECK(hm_share_pieces(100, fail_at_seven, word) == HM_ERROR_TOO_LARGE && !strcmp(hm_error_text(), "piece 7"));
  OK(hm_share_pieces(7, fail_at_seven, word));
}

/* Over a million entries, in stretches of a stencil, of scattered rows, and of long rows. */
static matrix large_mixture(void)
{
  enum { ROWS = 30000 };
  for (int i = 0; i < ROWS; i++) {
    if (i % 997 == 0) add_random(i, 0, ROWS, 3000);
    else if (i / 2500 % 2) add_random(i, 0, ROWS, below(80));
    else add_run(i, i / 2, 40, 3);
  }
  return finish_matrix("large mixture", ROWS, ROWS);
}

/* The values are not whole numbers, so the bits depend on the order of each sum. */
static hm_scalar *multiply(const matrix *a, const hm_scalar *x, int panels)
{
  hm_scalar *device_x = on_device(x, a->columns), *y, *expected = new_scalars(a->rows);
  describe_case("a multiply with %d threads and %d panels", hm_workers(), panels);
  OK(HM_NEW(a->rows, &y));
  hm_matrix *s = device_matrix(a, &(hm_format){.sell = true, .request.panels = panels});
  OK(hm_matrix_build_form(s, false));
  const hm_sell_totals *totals = &hm_matrix_sell_info(s)->totals;
  CHECK(totals->segments > 0 && totals->sorted_slices > 0 && totals->sorted_slices < totals->slices);
  OK(hm_matrix_multiply(s, false, &(hm_multiply){.x = device_x, .y = y}));
  reference_multiply(a, 1, x, expected);
  EXPECT_NEAR(y, expected, a->rows, 100 * ROUNDING);
  hm_scalar *result = on_host(y, a->rows);
  OK(hm_matrix_release(&s));
  OK(HM_RELEASE_ALL(&device_x, &y));
  free(expected);
  return result;
}

void test_threads(void)
{
  matrix a = large_mixture();
  hm_scalar *x = small_scalars(a.columns), *first = NULL;
  for (size_t j = 0; j < a.columns; j++) x[j] /= 7;
  for (int c = 0; c < LENGTH(counts); c++) {
    hm_set_workers(counts[c]);
    check_failure();
    check_copies();
    check_transpose(&a);
    hm_scalar *y = multiply(&a, x, 1);
    CHECK(!first || !memcmp((char *)first, (char *)y, a.rows * sizeof *y));
    free(first);
    first = y;
  }
  free(multiply(&a, x, 2));
  hm_set_workers(1);
  free(first);
  free(x);
  free_matrix(&a);
}
