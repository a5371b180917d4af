/* The forms in which a layout stores its values: which is chosen, that it loses nothing, and every multiply on it. */
#include "shapes.h"

typedef enum { MANY, SYMMETRIC, FEW, KINDS } value_kind;
static const hm_format compressed = {.sell = true, .values.compress = true};

/* Whole numbers, small enough for exact sums. */
static void set_values(matrix *a, value_kind kind)
{
  FOR_EACH_ENTRY(a, i, p)
  {
    const hm_index j = a->pattern.column[p];
    const hm_real many = (hm_real)(kind == SYMMETRIC ? (i + j + i * j) % 1999 : below(1999));
    a->value[p] = kind == FEW ? small_scalar() : (hm_scalar)(HM_COMPLEX ? many + (hm_real)((i + j) % 3) * I : many);
  }
}

static hm_storage storage_of(hm_matrix *s)
{
  hm_values_info info;
  OK(hm_matrix_values_info(s, &info));
  return info.storage;
}

static void announce_new_values(hm_matrix *s)
{
  hm_buffer *buffer = hm_matrix_buffer(s);
  OK(hm_buffer_written(buffer, HM_ON_HOST, hm_whole(buffer)));
}

static void expect_same_bits(hm_matrix *s, const matrix *a)
{
  HM_ARENA(arena);
  const hm_scalar *device;
  const uint64_t uploaded = hm_counters()->bytes_to_device;
  OK(hm_matrix_read_values(s, &arena, &device));
  hm_scalar *values = on_host(device, a->entries);
  CHECK(hm_counters()->bytes_to_device - uploaded <= (a->rows + 1) * sizeof(int32_t));
  CHECK(!memcmp((void *)values, (void *)a->value, a->entries * sizeof *values));
  free(values);
}

/* The last column has an Inf and NaNs, where a careless kernel would look for what a row lacks. */
static void check_columns(hm_matrix *s, const matrix *a, int count, bool adds)
{
  const size_t m = a->rows + 3, n = a->columns + 1;
  hm_scalar *x = small_scalars(n * count), *y = small_scalars(m * count), *last = x + n * (count - 1);
  last[0] = last[a->columns - 1] = NAN;
  last[a->columns / 2] = INFINITY;
  hm_scalar *device_x = on_device(x, n * count), *device_y = on_device(y, m * count);
  for (int c = 0; c < count; c++) {
    if (!adds) memset(y + c * m, 0, a->rows * sizeof *y);
    reference_multiply(a, 1, x + c * n, y + c * m);
  }

  OK(hm_matrix_multiply_columns(s, false,
                                &(hm_block_multiply){count, device_x, device_y, (int64_t)n, (int64_t)m, adds}));
  EXPECT(device_y, y, m * count);
  OK(HM_RELEASE_ALL(&device_x, &device_y));
  free(x);
  free(y);
}

/* With `only_adds` it is the step of an off-diagonal block. */
static void check_smoothing_step(hm_matrix *s, const matrix *a, bool only_adds)
{
  const size_t m = a->rows;
  hm_scalar *x = small_scalars(a->columns), *scale = small_scalars(m), *y = small_scalars(m);
  hm_scalar *r = only_adds ? new_scalars(m) : small_scalars(m), *dot = small_scalars(1);
  hm_scalar *in[] = {on_device(x, a->columns), on_device(scale, m), on_device(y, m), on_device(r, m),
                     on_device(dot, 1)};
  const bool takes_x = !only_adds && a->columns == m;
  const hm_smoothing_step step = {in[1], in[2], takes_x ? 3 : 0, only_adds ? 1 : -2, 0.5F};

  reference_multiply(a, -1, x, r);
  double _Complex sum = 0;
  double size = 1;
  for (size_t i = 0; i < m; i++) {
    y[i] = (takes_x ? step.own * x[i] : 0) + step.older_weight * y[i] + step.weight * scale[i] * r[i];
    sum += takes_x ? conj(x[i]) * y[i] : 0;
    size += magnitude(y[i]);
  }

  OK(hm_matrix_multiply(
      s, false, &(hm_multiply){in[0], only_adds ? NULL : in[3], in[2], true, false, step, takes_x ? in[4] : NULL}));
  EXPECT_NEAR(in[2], y, m, ROUNDING);
  hm_scalar *got = on_host(in[4], 1);
  CHECK(!takes_x || magnitude(*got - sum) <= ROUNDING * size);

  OK(HM_RELEASE_ALL(in, in + 1, in + 2, in + 3, in + 4));
  hm_scalar *arrays[] = {x, scale, y, r, dot, got};
  for (int k = 0; k < LENGTH(arrays); k++) free(arrays[k]);
}

static void check_multiplies(hm_matrix *s, const matrix *a)
{
  check_columns(s, a, 1, false);
  check_columns(s, a, 9, true);
  check_columns(s, a, 5, false);
  check_smoothing_step(s, a, false);
  check_smoothing_step(s, a, true);
}

/* One matrix goes through the kinds of value, there and back. */
static void check_kinds(matrix a, const hm_storage expected[KINDS])
{
  hm_matrix *s = device_matrix(&a, &compressed);
  for (int turn = 0; turn < 2 * KINDS - 1; turn++) {
    const value_kind kind = turn < KINDS ? turn : 2 * KINDS - 2 - turn;
    describe_case("%s of %zu rows, values of kind %d, turn %d", a.name, a.rows, kind, turn);
    set_values(&a, kind);
    announce_new_values(s);
    CHECK(storage_of(s) == expected[kind]);
    expect_same_bits(s, &a);
    if (turn < KINDS) check_multiplies(s, &a);
  }
  OK(hm_matrix_release(&s));
  free_matrix(&a);
}

static matrix box_stencil(int side, bool periodic)
{
  const int rows = side * side * (periodic ? 1 : side), points = periodic ? 9 : 27;
  for (int row = 0; row < rows; row++) {
    for (int p = 0; p < points; p++) {
      const int x = row % side + p % 3 - 1, y = row / side % side + p / 3 % 3 - 1,
                z = periodic ? 0 : row / side / side + p / 9 - 1;
      const bool inside = x >= 0 && x < side && y >= 0 && y < side && z >= 0 && z < side;
      if (inside || periodic) add_entry(row, (z * side + (y + side) % side) * side + (x + side) % side);
    }
  }
  return finish_matrix(periodic ? "periodic box" : "box", rows, rows);
}

/* Both triangles have the same distances and as many entries, but one entry has no image. */
static matrix lopsided(void)
{
  enum { ROWS = 900 };
  for (int i = 0; i < ROWS; i++) {
    add_entry(i, i);
    if (i > 0 && i != 400) add_entry(i, i - 1);
    if (i + 1 < ROWS && i != 500) add_entry(i, i + 1);
  }
  return finish_matrix("lopsided", ROWS, ROWS);
}

/* Rows that span several tiles, end with one, or are empty at its ends. With `gap`, too many empty rows for tiles. */
static matrix scattered(int gap)
{
  enum { COLUMNS = 100000, ROWS = 900 };
  add_run(1, 0, HM_TILE_ENTRIES, 19);
  add_run(4, 3, 2 * HM_TILE_ENTRIES, 9);
  for (int i = 6; i < ROWS; i++) add_random(i, 0, COLUMNS, i % 97 ? below(i < 600 ? 3 : 40) : below(1500));
  return finish_matrix("scattered", ROWS + gap, COLUMNS);
}

static void check_tiles(void)
{
  static const hm_storage storages[] = {HM_FULL_VALUES, HM_FULL_VALUES, HM_CODES};
  hm_set_tuning(HM_X_CACHE_SHARE, 64); /* so that x needs no panels */
  check_kinds(scattered(3), storages);
  for (int gap = 3; gap < 10000; gap += 9000) {
    matrix a = scattered(gap);
    hm_matrix *s = device_matrix(&a, &compressed);
    OK(hm_matrix_build_form(s, false));
    CHECK((hm_matrix_sell_info(s)->choice.kernel == HM_KERNEL_TILES) == (gap == 3));
    OK(hm_matrix_release(&s));
    free_matrix(&a);
  }
  hm_set_tuning(HM_X_CACHE_SHARE, 0);
}

static void check_patterns(void)
{
  static const hm_storage all[] = {HM_FULL_VALUES, HM_STENCIL_HALF, HM_STENCIL_CODES};
  static const hm_storage no_half[] = {HM_FULL_VALUES, HM_FULL_VALUES, HM_STENCIL_CODES};
  static const hm_storage no_stencil[] = {HM_FULL_VALUES, HM_FULL_VALUES, HM_CODES};
  const int nodes = hm_device()->compute_units * hm_device()->threads_per_unit / 8;
  check_kinds(stencil(27, 19, 1), all);
  for (int rows = 2; rows <= HM_MAX_NODE_ROWS; rows++) check_kinds(stencil(13, nodes / 13 + 12, rows), all);
  check_kinds(stencil(131, 127, 1), all); /* on the emulator, four nodes for each thread */
  check_kinds(box_stencil(8, false), all);
  check_kinds(box_stencil(17, true), no_half);
  check_kinds(lopsided(), no_half);
  check_kinds(random_matrix("ragged", 300, 300, 20), no_stencil);
  check_kinds(awkward_shape(10), no_stencil);

  for (int i = 0; i < 300; i++) add_random(i, 0, 300, i % 100 ? 12 : 900);
  check_kinds(finish_matrix("narrow, with long rows", 300, 300), no_stencil);
}

/* The NaN is the first value that the dictionary meets, and the rows end in the middle of a round of loads. */
static void check_nan_stays_in_its_rows(void)
{
  enum { ROWS = 3200, SPOILED = 1600 };
  for (int i = 0; i < ROWS; i++) add_run(i, below(1000), 3, 1 + below(700));
  matrix a = finish_matrix("three in a row", ROWS, ROWS);
  FOR_EACH_ENTRY(&a, i, p) a.value[p] = i < SPOILED ? NAN : 2;

  hm_matrix *s = device_matrix(&a, &compressed);
  describe_case("%s", a.name);
  CHECK(storage_of(s) == HM_CODES);
  check_columns(s, &a, 1, false);
  OK(hm_matrix_release(&s));
  free_matrix(&a);
}

/* Each change is to one entry, made after the matrix has been in the form that it rules out. */
static void check_near_misses(void)
{
  matrix a = stencil(27, 19, 1);
  hm_matrix *s = device_matrix(&a, &compressed);
  const size_t upper = (size_t)a.pattern.start[301] - 2, lower = (size_t)a.pattern.start[301] + 1;
  hm_scalar marker;
  memset(&marker, 0xff, sizeof marker);
  const struct {
    hm_scalar upper, lower;
    hm_storage storage;
  } pairs[] = {{0.0F, 0.0F, HM_STENCIL_HALF}, {0.0F, -0.0F, HM_FULL_VALUES},   {NAN, NAN, HM_STENCIL_HALF},
               {NAN, -NAN, HM_FULL_VALUES},   {-0.0F, -0.0F, HM_STENCIL_HALF}, {marker, marker, HM_FULL_VALUES},
               {2, 2, HM_STENCIL_HALF}};

  set_values(&a, SYMMETRIC);
  for (int k = 0; k < LENGTH(pairs); k++) {
    describe_case("pair %d", k);
    a.value[upper] = pairs[k].upper;
    a.value[lower] = pairs[k].lower;
    announce_new_values(s);
    CHECK(storage_of(s) == pairs[k].storage);
    expect_same_bits(s, &a);
    check_columns(s, &a, 1, false);
  }

  /* Zero is one of the values, as it pads the slices. */
  const struct {
    hm_scalar last;
    int others;
    bool coded;
  } counts[] = {{1, 255, true},    {-0.0F, 255, false}, {-0.0F, 254, true},
                {NAN, 255, false}, {NAN, 9, true},      {marker, 9, HM_COMPLEX || HM_SINGLE}};
  for (int k = 0; k < LENGTH(counts); k++) {
    describe_case("count %d", k);
    for (size_t p = 0; p < a.entries; p++) a.value[p] = (hm_real)(p % counts[k].others);
    a.value[a.entries - 1] = counts[k].last;
    announce_new_values(s);
    CHECK(storage_of(s) == (counts[k].coded ? HM_STENCIL_CODES : HM_FULL_VALUES));
    expect_same_bits(s, &a);
    check_columns(s, &a, 1, false);
  }
  OK(hm_matrix_release(&s));
  free_matrix(&a);
}

static void check_changes_on_device(void)
{
  matrix a = stencil(27, 19, 1);
  set_values(&a, SYMMETRIC);
  hm_matrix *s = device_matrix(&a, &compressed);
  hm_scalar *left = small_scalars(a.rows), *device_left = on_device(left, a.rows);
  CHECK(storage_of(s) == HM_STENCIL_HALF);

  FOR_EACH_ENTRY(&a, i, p) a.value[p] *= left[i];
  OK(hm_matrix_change(s, &(hm_entry_op){.kind = HM_SCALE_SIDES, .in = device_left}));
  CHECK(storage_of(s) == HM_FULL_VALUES);
  check_columns(s, &a, 1, false);

  /* Values that did not qualify before are ruled out by one small kernel. */
  announce_new_values(s);
  OK(hm_matrix_prepare(s, false));
  const uint64_t launches = hm_counters()->launches;
  CHECK(storage_of(s) == HM_FULL_VALUES && hm_counters()->launches == launches + 1);

  OK(hm_free(&device_left));
  OK(hm_matrix_release(&s));
  free(left);
  free_matrix(&a);
}

static void check_rounding(void)
{
  matrix a = awkward_shape(10);
  hm_matrix *s = device_matrix(&a, &(hm_format){.sell = true, .values.single = true});
  set_values(&a, MANY);
  for (size_t p = 0; p < a.entries; p++) a.value[p] *= (hm_real)(1 + 1e-10);
  CHECK(storage_of(s) == (HM_SINGLE ? HM_FULL_VALUES : HM_SINGLES));
  expect_same_bits(s, &a);
  for (size_t p = 0; p < a.entries; p++) a.value[p] = (hm_scalar)(float _Complex)a.value[p];
  check_multiplies(s, &a);

  const double outside[] = {1e39, 1e-39};
  for (int k = 0; k < LENGTH(outside) && !HM_SINGLE; k++) {
    a.value[0] = (hm_real)outside[k];
    announce_new_values(s);
    CHECK(storage_of(s) == HM_FULL_VALUES);
  }
  OK(hm_matrix_release(&s));
  free_matrix(&a);
}

/* The steps that some kernels leave to a pass of their own. */
static void check_other_kernels(void)
{
  static const hm_format formats[] = {{.sell = false},
                                      {.sell = true},
                                      {.sell = true, .request.panels = 3},
                                      {.sell = true, .request = {.kernel = HM_KERNEL_EQUAL_CHUNKS, .height = 8}},
                                      {.sell = true, .request = {.kernel = HM_KERNEL_THREAD_PER_ROW}}};
  const int shapes[] = {3, 6, 11};
  for (int k = 0; k < LENGTH(formats) * LENGTH(shapes); k++) {
    matrix a = awkward_shape(shapes[k / LENGTH(formats)]);
    hm_matrix *s = device_matrix(&a, formats + k % LENGTH(formats));
    describe_case("%s, format %d", a.name, k % LENGTH(formats));
    check_multiplies(s, &a);
    OK(hm_matrix_release(&s));
    free_matrix(&a);
  }
}

void test_values(void)
{
  check_tiles();
  check_patterns();
  check_nan_stays_in_its_rows();
  check_near_misses();
  check_changes_on_device();
  check_rounding();
  check_other_kernels();
}
