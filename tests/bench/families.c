/* The generated families are valid, follow the seed and the scale, and have the shapes that they are named for. */
#include "families.h"
#include "expect.h"
#include "packing.h"

#include <math.h>
#include <string.h>

static const double scale = 0.02;
static const struct {
  double rows, nonzeros; /* at scale 1 */
  hm_index longest_from, longest_to;
} wanted[FAMILIES] = {
    [STENCIL7] = {8.4e6, 58e6, 7, 7},    [STENCIL27] = {2.2e6, 60e6, 27, 27}, [BLOCK27] = {0.75e6, 59e6, 81, 81},
    [MESH] = {2e6, 53e6, 40, 70},        [WIDE] = {5e4, 49e6, 1490, 1500},    [POWER_LAW] = {3e6, 41e6, 1000, 100000},
    [CIRCUIT] = {6e6, 33e6, 6000, 6000}, [SMALL7] = {69e3, 0.47e6, 7, 7},
};

static Csr generate(Family family, FamilySize size)
{
  Csr a;
  const char *error = family_pattern(family, &size, &a);
  if (!error) error = family_values(family, RANDOM_VALUES, &size, &a);
  EXPECT(!error, "%s", error);
  expect_valid_rows(&a, family_names[family]);
  return a;
}

static void has_its_size_and_shape(Family family)
{
  Csr a = generate(family, (FamilySize){.scale = scale, .seed = 1});
  hm_index longest = 0, long_rows = 0;
  for (hm_index i = 0; i < a.rows; i++) {
    if (csr_length(&a, i) > longest) longest = csr_length(&a, i);
    long_rows += csr_length(&a, i) > 8;
  }
  const char *name = family_names[family];
  EXPECT(fabs((double)a.rows / (scale * wanted[family].rows) - 1) < 0.06, "%s: %lld", name, (long long)a.rows);
  EXPECT(fabs((double)csr_entries(&a) / (scale * wanted[family].nonzeros) - 1) < 0.12, "%s: %lld", name,
         (long long)csr_entries(&a));
  EXPECT(longest >= wanted[family].longest_from && longest <= wanted[family].longest_to, "%s: %lld", name,
         (long long)longest);
  EXPECT(family != CIRCUIT || long_rows == 12, "%lld", (long long)long_rows);
  csr_free(&a);
}

static bool same(const Csr *a, const Csr *b)
{
  bool equal = csr_entries(a) == csr_entries(b);
  for (hm_index k = 0; equal && k < csr_entries(a); k++)
    equal = a->column[k] == b->column[k] && a->value[k] == b->value[k];
  return equal;
}

static void follows_the_seed(Family family, double tiny)
{
  Csr a = generate(family, (FamilySize){.scale = tiny, .seed = 1}),
      again = generate(family, (FamilySize){.scale = tiny, .seed = 1});
  Csr other = generate(family, (FamilySize){.scale = tiny, .seed = 2});
  EXPECT(same(&a, &again) && !same(&a, &other), "%s", family_names[family]);
  csr_free(&a);
  csr_free(&again);
  csr_free(&other);
}

/* The third entry of a 7-point stencil's first row is one grid line on. */
static hm_index grid_side(bool unaligned)
{
  Csr a = generate(STENCIL7, (FamilySize){.scale = 64 * 64 * 64 / 8.39e6, .unaligned = unaligned});
  const hm_index side = a.column[2];
  csr_free(&a);
  return side;
}

static hm_scalar entry(const Csr *a, hm_index row, hm_index column)
{
  for (hm_index k = a->start[row]; k < a->start[row + 1]; k++)
    if (a->column[k] == column) return a->value[k];
  return 0;
}

static bool is_symmetric(const Csr *a)
{
  bool symmetric = a->rows == a->columns;
  for (hm_index i = 0; symmetric && i < a->rows; i++)
    for (hm_index k = a->start[i]; k < a->start[i + 1]; k++) symmetric &= a->value[k] == entry(a, a->column[k], i);
  return symmetric;
}

enum { MANY = 400 };

static int count_distinct(const Csr *a)
{
  hm_scalar seen[MANY];
  int count = 0;
  for (hm_index k = 0; k < csr_entries(a) && count < MANY; k++) {
    int at = 0;
    while (at < count && seen[at] != a->value[k]) at++;
    if (at == count) seen[count++] = a->value[k];
  }
  return count;
}

static void values_are_of_their_kind(Family family)
{
  static const int constants[FAMILIES] = {4, 14, 123, 1, 1, 1, 1, 4}; /* the upper half of a stencil */
  const FamilySize size = {.scale = family == SMALL7 ? 0.01 : 3e-4, .seed = 1};
  const bool symmetric_pattern = family_allows(family, SYMMETRIC_VALUES);
  const int distinct[VALUE_KINDS] = {MANY, MANY, FEW_DISTINCT, constants[family]};
  Csr a = generate(family, size);

  for (ValueKind kind = 0; kind < VALUE_KINDS; kind++) {
    const bool symmetric = symmetric_pattern && (kind == SYMMETRIC_VALUES || kind == CONSTANT_VALUES);
    EXPECT(!family_values(family, kind, &size, &a), "the values");
    EXPECT(is_symmetric(&a) == symmetric, "%s/%s", family_names[family], value_names[kind]);
    EXPECT(count_distinct(&a) == distinct[kind], "%s/%s: %d", family_names[family], value_names[kind],
           count_distinct(&a));
  }
  csr_free(&a);
}

/* Returns the entries with their padding. */
static int64_t slices_hold_the_matrix(const Csr *a, bool sorted)
{
  Packed p;
  int64_t found = 0;
  EXPECT(plan_slices(a, sorted, &p) && pack_slices(a, &p), "memory");

  for (int64_t slice = 0; slice < p.lines; slice++)
    for (int64_t at = p.start[slice]; at < p.start[slice + 1]; at++) {
      const int64_t place = slice * SLICE + at % SLICE;
      if (p.column[at] < 0) continue;
      EXPECT(p.value[at] == entry(a, sorted ? p.row[place] : (hm_index)place, p.column[at]), "%lld", (long long)at);
      found++;
    }
  EXPECT(found == csr_entries(a), "%lld", (long long)found);

  const int64_t padded = p.values;
  packed_free(&p);
  return padded;
}

static void the_vendors_formats_hold_the_matrix(Family family)
{
  Csr a = generate(family, (FamilySize){.scale = 3e-4, .seed = 1});
  const int size = find_block_size(&a);
  const int64_t plain = slices_hold_the_matrix(&a, false), sorted = slices_hold_the_matrix(&a, true);
  EXPECT(size == (family == BLOCK27 ? 3 : 1), "%s: %d", family_names[family], size);
  EXPECT(sorted < plain || (family != MESH && family != POWER_LAW), "%s", family_names[family]);

  Packed p;
  EXPECT(pack_blocks(&a, size, &p) && p.start[p.lines] == p.indices, "the blocks");
  for (hm_index line = 0, k = 0; line < p.lines; line++)
    for (; k < p.start[line + 1] * size * size; k++)
      EXPECT(p.value[k] == entry(&a, line * size + k / size % size, p.column[k / size / size] * size + k % size),
             "%lld", (long long)k);
  packed_free(&p);
  csr_free(&a);
}

int main(void)
{
  Csr a;
  for (Family family = 0; family < FAMILIES; family++) {
    has_its_size_and_shape(family);
    values_are_of_their_kind(family);
    the_vendors_formats_hold_the_matrix(family);
    follows_the_seed(family, 1e-9);
    follows_the_seed(family, 3e-4);
  }
  EXPECT(grid_side(false) == 64 && grid_side(true) == 65, "the sides of the grid");
  if (!HM_INDEX64) EXPECT(strstr(family_pattern(MESH, &(FamilySize){.scale = 100}, &a), "PetscInt"), "a refusal");
  return 0;
}
