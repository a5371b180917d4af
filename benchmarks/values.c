#include "values.h"

#include "host/workers.h"
#include "random.h"

const char *const value_names[VALUE_KINDS] = {"random", "symmetric", "few", "constant"};

typedef struct {
  ValueKind kind;
  uint64_t key;
  int unknowns;
  Csr *a;
} Filling;

/* Entries that are to be equal get the same number. */
static uint64_t number_of(const Filling *f, int64_t row, int64_t entry)
{
  const int64_t column = f->a->column[entry], first = row < column ? row : column;
  const uint64_t distance = (uint64_t)llabs(column - row);

  switch (f->kind) {
  case SYMMETRIC_VALUES: return distance * (uint64_t)f->a->rows + (uint64_t)first;
  case CONSTANT_VALUES: return distance * (uint64_t)f->unknowns + (uint64_t)(first % f->unknowns);
  case FEW_VALUES: {
    uint64_t state = random_skip(~f->key, (uint64_t)entry);
    return (uint64_t)random_below(&state, FEW_DISTINCT);
  }
  default: return (uint64_t)entry;
  }
}

static void fill_rows(void *context, int64_t begin, int64_t end)
{
  const Filling *f = context;
  const int graph = f->kind == CONSTANT_VALUES && !f->unknowns;

  for (int64_t row = begin; row < end; row++)
    for (int64_t k = f->a->start[row]; k < f->a->start[row + 1]; k++)
      f->a->value[k] = graph ? 1 : random_scalar(f->key, number_of(f, row, k));
}

void values_fill(ValueKind kind, uint64_t seed, int unknowns, Csr *a)
{
  Filling f = {kind, random_bits(&seed), unknowns, a};
  hm_share_range(a->rows, csr_entries(a), fill_rows, &f);
}
