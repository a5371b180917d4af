#include "families.h"

#include "host/status.h"
#include "random.h"

#include <math.h>
#include <string.h>

const char *const family_names[FAMILIES] = {"stencil7", "stencil27", "block27", "mesh",
                                            "wide",     "powerlaw",  "circuit", "small7"};
/* At scale 1. */
static const double family_rows[FAMILIES] = {8.39e6, 2.245e6, 0.75e6, 2e6, 5e4, 3e6, 6e6, 68921};
static const double family_row_length[FAMILIES] = {7, 27, 81, 27, 1000, 14, 5.6, 7};

static const char too_large[] = "it has more nonzeros than PetscInt can count; lower -scale";
static const char no_memory[] = "there is not enough host memory; lower -scale";

/* Reserved beyond the expected entries, so that the array seldom has to grow. */
static const double spare_room = 1.1;

enum { QUANTILES = 4096 };

typedef struct {
  Csr *a;
  int64_t entries, capacity;
  uint64_t random;
  const char *error;
  double exponential[QUANTILES + 1], *sums;
} Builder;

static int64_t clamp(int64_t value, int64_t low, int64_t high)
{
  return value < low ? low : value > high ? high : value;
}

static bool begin(Builder *b, int64_t rows, int64_t columns)
{
  *b->a = (Csr){.rows = (hm_index)rows, .columns = (hm_index)columns};
  if (HM_HOST_NEW((size_t)rows + 1, &b->a->start) || HM_HOST_NEW((size_t)b->capacity + 1, &b->a->column))
    b->error = no_memory;
  return !b->error;
}

/* Room for the columns of the next row, or NULL. */
static hm_index *open_row(Builder *b, int64_t most)
{
  if (b->entries + most > CSR_INDEX_MAX) b->error = too_large;
  else if (b->entries + most > b->capacity) {
    b->capacity = 2 * (b->entries + most);
    hm_index *grown = realloc(b->a->column, (size_t)b->capacity * sizeof *grown);
    if (grown) b->a->column = grown;
    else b->error = no_memory;
  }
  return b->error ? NULL : b->a->column + b->entries;
}

static void close_row(Builder *b, int64_t row, int64_t length)
{
  b->a->start[row + 1] = (hm_index)(b->entries += length);
}

static const char *finish(Builder *b)
{
  free(b->sums);
  if (b->error) csr_free(b->a);
  return b->error;
}

static const char *allocate_values(Csr *a)
{
  return a->value || !HM_HOST_NEW((size_t)csr_entries(a) + 1, &a->value) ? NULL : no_memory;
}

static void stencil(Builder *b, int64_t nx, int64_t ny, int64_t nz, bool box, int unknowns)
{
  int offset[27][3], points = 0;
  for (int p = 0; p < 27; p++) {
    const int d[3] = {p % 3 - 1, p / 3 % 3 - 1, p / 9 - 1};
    if (box || abs(d[0]) + abs(d[1]) + abs(d[2]) <= 1) memcpy(offset[points++], d, sizeof d);
  }
  if (!begin(b, nx * ny * nz * unknowns, nx * ny * nz * unknowns)) return;
  for (int64_t line = 0, row = 0; line < ny * nz; line++) {
    const int64_t y = line % ny, z = line / ny;
    for (int64_t x = 0; x < nx; x++)
      for (int u = 0; u < unknowns; u++) {
        hm_index *column = open_row(b, (int64_t)points * unknowns);
        int length = 0;
        if (!column) return;
        for (int p = 0; p < points; p++) {
          const int64_t i = x + offset[p][0], j = y + offset[p][1], k = z + offset[p][2];
          if (i < 0 || i >= nx || j < 0 || j >= ny || k < 0 || k >= nz) continue;
          for (int v = 0; v < unknowns; v++) column[length++] = (hm_index)(((k * ny + j) * nx + i) * unknowns + v);
        }
        close_row(b, row++, length);
      }
  }
}

static void grid(Builder *b, double nodes, bool unaligned, bool box, int unknowns)
{
  const double cube = cbrt(nodes);
  const int64_t side = unaligned || cube < 48 ? clamp(llround(cube) | 1, 3, INT32_MAX) : 32 * llround(cube / 32);
  const int64_t layers = clamp(llround(nodes / (double)(side * side)), 2, INT32_MAX);
  stencil(b, side, side, layers + (unaligned && layers % 32 == 0), box, unknowns);
}

typedef struct {
  float x, y, z;
} Point;

/* Joins each point to those within one cell's width. They lie in nine runs of three cells, in rising order. */
static void join_points(Builder *b, const int64_t cells[3], const int64_t *first, const Point *point)
{
  for (int64_t cell = 0; cell < cells[0] * cells[1] * cells[2]; cell++) {
    const int64_t x = cell % cells[0], y = cell / cells[0] % cells[1], z = cell / cells[0] / cells[1];
    int64_t from[9], to[9], candidates = 0;
    int runs = 0;
    for (int64_t k = z - (z > 0); k <= z + 1 && k < cells[2]; k++)
      for (int64_t j = y - (y > 0); j <= y + 1 && j < cells[1]; j++, runs++) {
        const int64_t *line = first + (k * cells[1] + j) * cells[0];
        from[runs] = line[x - (x > 0)];
        to[runs] = line[x + 1 + (x + 1 < cells[0])];
        candidates += to[runs] - from[runs];
      }
    for (int64_t row = first[cell]; row < first[cell + 1]; row++) {
      hm_index *column = open_row(b, candidates);
      const Point p = point[row];
      int64_t length = 0;
      if (!column) return;
      for (int run = 0; run < runs; run++)
        for (int64_t q = from[run]; q < to[run]; q++) {
          const float dx = point[q].x - p.x, dy = point[q].y - p.y, dz = point[q].z - p.z;
          column[length] = (hm_index)q;
          length += dx * dx + dy * dy + dz * dz <= 1;
        }
      close_row(b, row, length);
    }
  }
}

/* Random points in a box, numbered cell by cell, which gives the bandwidth of a reordered finite-element mesh. */
static void mesh(Builder *b, double rows)
{
  enum { FEWEST = 3, MOST = 10 };
  const double spread = 7.6, mean = 6.32; /* points in a cell, for about 26 neighbours */
  const int64_t side = clamp(llround(cbrt(rows / mean)), 2, INT32_MAX);
  const int64_t cells[3] = {side, side, clamp(llround(rows / mean / (double)(side * side)), 1, INT32_MAX)};
  const int64_t count = cells[0] * cells[1] * cells[2];
  int64_t *first = calloc((size_t)count + 1, sizeof *first);
  Point *point = calloc((size_t)count * MOST, sizeof *point);
  if (!first || !point) b->error = no_memory;
  for (int64_t cell = 0; !b->error && cell < count; cell++) {
    const int64_t x = cell % side, y = cell / side % side, z = cell / side / side;
    first[cell + 1] = first[cell] + FEWEST + (int64_t)(spread * random_unit(&b->random));
    for (Point *p = point + first[cell]; p < point + first[cell + 1]; p++) {
      p->x = (float)((double)x + random_unit(&b->random));
      p->y = (float)((double)y + random_unit(&b->random));
      p->z = (float)((double)z + random_unit(&b->random));
    }
  }
  if (!b->error && begin(b, first[count], first[count])) join_points(b, cells, first, point);
  free(first);
  free(point);
}

static bool begin_scattered(Builder *b, int64_t rows, int64_t columns, int64_t longest)
{
  for (int q = 0; q <= QUANTILES; q++) b->exponential[q] = -log(1 - q / (QUANTILES + 0.5));
  b->sums = calloc((size_t)longest + 1, sizeof *b->sums);
  if (!b->sums) b->error = no_memory;
  return begin(b, rows, columns);
}

/* Distinct columns, uniform in a range. Sums of exponential gaps are distributed as a sorted sample, with no sort. */
static void scattered_row(Builder *b, int64_t row, int64_t length, int64_t first, int64_t range)
{
  hm_index *column = open_row(b, length);
  uint64_t random = b->random;
  double sum = 0;
  if (!column) return;
  for (int64_t k = 0; k <= length; k++) {
    const double at = random_unit(&random) * QUANTILES, *e = b->exponential + (int)at;
    b->sums[k] = sum += e[0] + (at - (int)at) * (e[1] - e[0]);
  }
  const double stretch = ((double)(range - length) + 0.999) / sum;
  for (int64_t k = 0; k < length; k++) column[k] = (hm_index)(first + k + (int64_t)(b->sums[k] * stretch));
  b->random = random;
  close_row(b, row, length);
}

static void wide(Builder *b, int64_t rows, int64_t wanted_band)
{
  enum { SHORTEST = 500 };
  const int64_t columns = clamp(rows, 2 * (int64_t)WIDE_LONGEST, INT64_MAX);
  const int64_t band = clamp(wanted_band, WIDE_LONGEST, columns);
  if (!begin_scattered(b, rows, columns, WIDE_LONGEST)) return;
  for (int64_t row = 0; row < rows && !b->error; row++) {
    const int64_t length = SHORTEST + random_below(&b->random, WIDE_LONGEST - SHORTEST + 1);
    scattered_row(b, row, length, clamp(row - band / 2, 0, columns - band), band);
  }
}

static void power_law(Builder *b, int64_t rows)
{
  const double least = 4.75, exponent = 1.5; /* of the Pareto law, for a mean of 13.7 */
  const int64_t longest = clamp(rows / 2, 1, 100000);
  if (!begin_scattered(b, rows, rows, longest)) return;
  for (int64_t row = 0; row < rows && !b->error; row++) {
    const double length = least * pow(1 - random_unit(&b->random), -1 / exponent);
    scattered_row(b, row, clamp((int64_t)length, 1, longest), 0, rows);
  }
}

/* The diagonal and one to seven more entries, of which one in ten may be anywhere. */
static void circuit_row(Builder *b, int64_t row)
{
  enum { NEAR = 100 };
  const int64_t rows = b->a->rows, wanted = 2 + (int64_t)(6.9 * random_unit(&b->random));
  hm_index *column = open_row(b, wanted);
  int64_t length = 1;
  if (!column) return;
  column[0] = (hm_index)row;
  for (int64_t drawn = 1; drawn < wanted; drawn++) {
    const bool far = random_unit(&b->random) < 0.1;
    const int64_t j = far ? random_below(&b->random, rows) : row - NEAR + random_below(&b->random, 2 * NEAR + 1);
    hm_index carried = (hm_index)clamp(j, 0, rows - 1);
    bool repeated = false;
    for (int64_t k = 0; k < length; k++) repeated |= column[k] == carried;
    if (repeated) continue;
    for (int64_t k = 0; k < length; k++) {
      const hm_index here = column[k];
      column[k] = here < carried ? here : carried;
      carried = here < carried ? carried : here;
    }
    column[length++] = carried;
  }
  close_row(b, row, length);
}

/* The huge rows are the supply and ground nets, which touch devices all over. */
static void circuit(Builder *b, int64_t rows)
{
  enum { HUGE_ROWS = 12 };
  const int64_t huge = rows / 20;
  if (!begin_scattered(b, rows, rows, huge)) return;
  for (int64_t row = 0, done = 0; row < rows && !b->error; row++) {
    if (row == (2 * done + 1) * rows / (2 * (int64_t)HUGE_ROWS)) {
      scattered_row(b, row, huge, 0, rows);
      done++;
    } else circuit_row(b, row);
  }
}

/* On each node of the family's grid; 0 if it has none. */
static int grid_unknowns(Family family)
{
  if (family == BLOCK27) return 3;
  return family == STENCIL7 || family == STENCIL27 || family == SMALL7;
}

bool family_allows(Family family, ValueKind kind)
{
  return kind != SYMMETRIC_VALUES || family == MESH || grid_unknowns(family);
}

const char *family_pattern(Family family, const FamilySize *size, Csr *a)
{
  const double rows = fmax(family_rows[family] * size->scale, 64);
  Builder b = {.a = a, .random = size->seed * FAMILIES + family};
  *a = (Csr){0};
  if (rows * family_row_length[family] > (double)CSR_INDEX_MAX) return too_large;

  b.capacity = (int64_t)(spare_room * rows * family_row_length[family]);
  switch (family) {
  case STENCIL27: grid(&b, rows, size->unaligned, true, 1); break;
  case BLOCK27: grid(&b, rows / 3, size->unaligned, true, 3); break;
  case MESH: mesh(&b, rows); break;
  case WIDE: wide(&b, llround(rows), size->band ? size->band : WIDE_BAND); break;
  case POWER_LAW: power_law(&b, llround(rows)); break;
  case CIRCUIT: circuit(&b, llround(rows)); break;
  default: grid(&b, rows, size->unaligned, false, 1);
  }
  return finish(&b);
}

const char *family_values(Family family, ValueKind kind, const FamilySize *size, Csr *a)
{
  const char *error = allocate_values(a);
  if (!error) values_fill(kind, ~(size->seed * FAMILIES + family), grid_unknowns(family), a);
  return error;
}

const char *family_stencil(int64_t side, bool box, int unknowns, Csr *a)
{
  const double entries = pow((double)side, 3) * unknowns * unknowns * (box ? 27 : 7);
  *a = (Csr){0};
  if (entries > (double)CSR_INDEX_MAX) return too_large;

  Builder b = {.a = a, .capacity = (int64_t)entries};
  stencil(&b, side, side, side, box, unknowns);
  return finish(&b) ? b.error : allocate_values(a);
}
