/* The generated families are valid, follow the seed and the scale, and have the shapes that they are named for. */
#include "families.h"
#include "expect.h"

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
  const char *error = family_generate(family, &size, &a);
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

int main(void)
{
  Csr a;
  for (Family family = 0; family < FAMILIES; family++) {
    has_its_size_and_shape(family);
    follows_the_seed(family, 1e-9);
    follows_the_seed(family, 3e-4);
  }
  EXPECT(grid_side(false) == 64 && grid_side(true) == 65, "the sides of the grid");
  if (!HM_INDEX64) EXPECT(strstr(family_generate(MESH, &(FamilySize){.scale = 100}, &a), "PetscInt"), "a refusal");
  return 0;
}
