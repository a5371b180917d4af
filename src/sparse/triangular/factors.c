#include "sparse/triangular/factors.h"

#include "sparse/triangular/dense_factors.h"
#include "sparse/triangular/sweep.h"

#include <stdlib.h>

/* The two sweeps that solve with the factors, or with their transposes. */
typedef struct {
  const hm_triangles *triangles;
  hm_csr csr; /* the structure's pattern, with values of its own */
  hm_sweep sweep[2];
  int32_t *from, *to; /* by position, where the right side and the solution are; NULL for the row itself */
  bool ready, loaded;
} solver;

struct hm_factors {
  hm_structure *structure;
  solver plain, transposed;
  const int32_t *transposed_source;
  int32_t *row_order, *column_order;
  hm_scalar *dense; /* of small factors from the host, for the plain solve */
};

static hm_status destroy_solver(solver *s)
{
  s->ready = s->loaded = false;
  for (int t = HM_LOWER; t <= HM_UPPER; t++) HM_TRY(hm_sweep_destroy(s->sweep + t));
  return HM_RELEASE_ALL(&s->csr.value, &s->from, &s->to);
}

static hm_status find_places(const hm_schedule *schedule, const int32_t *order, int32_t **places)
{
  if (!order) return HM_OK;
  HM_TRY(HM_NEW(schedule->size, places));
  return hm_schedule_arrange(schedule, order, *places);
}

static hm_status create_solver(hm_structure *structure, const int32_t *b_order, const int32_t *x_order,
                               int with_diagonal, solver *s)
{
  HM_TRY(destroy_solver(s));
  HM_TRY(hm_structure_triangles(structure, 1, &s->triangles));
  if (!s->triangles->exist) return HM_OK;

  HM_TRY(hm_structure_csr(structure, &s->csr));
  HM_TRY(HM_NEW(s->csr.entries, &s->csr.value));
  for (int t = HM_LOWER; t <= HM_UPPER; t++)
    HM_TRY(hm_sweep_create(s->triangles->side + t, t == with_diagonal, s->sweep + t));
  HM_TRY(find_places(s->triangles->side + HM_LOWER, b_order, &s->from));
  HM_TRY(find_places(s->triangles->side + HM_UPPER, x_order, &s->to));
  s->ready = true;
  return HM_OK;
}

static hm_status create(hm_structure *structure, const hm_index *row_order, const hm_index *column_order,
                        hm_factors **factors)
{
  const size_t rows = (size_t)hm_structure_size(structure).rows;
  HM_TRY(HM_HOST_NEW(1, factors));
  hm_factors *f = *factors;
  f->structure = hm_structure_retain(structure);

  hm_status status = row_order ? hm_clone_indices(row_order, rows, &f->row_order) : HM_OK;
  if (status == HM_OK && column_order) status = hm_clone_indices(column_order, rows, &f->column_order);
  if (status == HM_OK) status = create_solver(structure, f->row_order, f->column_order, HM_UPPER, &f->plain);
  if (!f->plain.ready) (void)hm_factors_destroy(factors);
  return status;
}

hm_status hm_factors_create_on(hm_structure *structure, hm_factors **factors)
{
  return create(structure, NULL, NULL, factors);
}

hm_status hm_factors_create(const hm_pattern *pattern, const hm_index *row_order, const hm_index *column_order,
                            hm_factors **factors)
{
  hm_structure *structure;
  *factors = NULL;
  HM_TRY(hm_structure_from_host(pattern, &structure));

  const hm_status status = create(structure, row_order, column_order, factors);
  hm_structure_leave_host(structure);
  return hm_first_failure(status, hm_structure_release(&structure));
}

hm_status hm_factors_destroy(hm_factors **factors)
{
  hm_factors *f = *factors;
  if (!f) return HM_OK;
  HM_TRY(destroy_solver(&f->plain));
  HM_TRY(destroy_solver(&f->transposed));
  HM_TRY(HM_RELEASE_ALL(&f->row_order, &f->column_order, &f->dense));
  HM_TRY(hm_structure_release(&f->structure));
  free(f);
  *factors = NULL;
  return HM_OK;
}

const hm_csr *hm_factors_csr(const hm_factors *factors) { return &factors->plain.csr; }
int64_t hm_factors_entries(const hm_factors *factors) { return factors->plain.csr.entries; }

static hm_status load_sweeps(solver *s)
{
  for (int t = HM_LOWER; t <= HM_UPPER; t++) HM_TRY(hm_sweep_load(s->sweep + t, &s->csr));
  s->loaded = true;
  return HM_OK;
}

hm_status hm_factors_upload(hm_factors *f, const hm_scalar *host_values)
{
  f->plain.loaded = f->transposed.loaded = false;
  HM_TRY(hm_upload(f->plain.csr.value, host_values, (size_t)f->plain.csr.entries * sizeof *host_values));

  const int32_t rows = f->plain.csr.rows;
  if (hm_dense_factors_pay(rows, f->plain.triangles->side[HM_LOWER].levels)) {
    if (!f->dense) HM_TRY(HM_NEW(rows * rows, &f->dense));
    HM_TRY(hm_dense_factors_load(&f->plain.csr, f->dense));
  }
  return load_sweeps(&f->plain);
}

hm_status hm_factors_compute(hm_factors *f, const hm_scalar *values, int32_t *map, const hm_pivot_rule *rule,
                             bool *suspect_pivot)
{
  HM_ARENA(arena);
  solver *s = &f->plain;
  unsigned *state, sound = 0;
  s->loaded = f->transposed.loaded = false;
  HM_TRY(hm_release(&f->dense));
  HM_TRY(hm_gather(s->csr.entries, map, values, s->csr.value));

  HM_TRY(HM_TEMPORARY(&arena, (size_t)s->csr.rows + 2, &state));
  HM_TRY(hm_ilu0(&s->csr, s->triangles->side + HM_LOWER, rule, state));
  HM_TRY(hm_download(&sound, state + s->csr.rows + 1, sizeof sound));
  *suspect_pivot = !sound;
  return sound ? load_sweeps(s) : HM_OK;
}

static hm_status prepare_transposed(hm_factors *f)
{
  solver *s = &f->transposed;
  hm_structure *transpose;
  if (!s->ready) {
    HM_TRY(hm_structure_transpose(f->structure, &transpose, &f->transposed_source));
    HM_TRY(create_solver(transpose, f->column_order, f->row_order, HM_LOWER, s));
  }

  if (s->loaded) return HM_OK;
  HM_TRY(hm_gather(s->csr.entries, f->transposed_source, f->plain.csr.value, s->csr.value));
  return load_sweeps(s);
}

hm_status hm_factors_solve(hm_factors *f, bool transposed, const hm_scalar *b, hm_scalar *x)
{
  const solver *s = transposed ? &f->transposed : &f->plain;
  if (!f->plain.loaded)
    return hm_fail(HM_ERROR_DEVICE, "The last numeric factorisation failed; repeat it before solving");
  if (transposed) HM_TRY(prepare_transposed(f));
  else if (f->dense) return hm_dense_factors_solve(s->csr.rows, f->dense, f->row_order, f->column_order, b, x);

  const hm_triangles *t = s->triangles;
  HM_TRY(hm_sweep_solve(s->sweep + HM_LOWER, b, s->from ? s->from : t->side[HM_LOWER].row, NULL, NULL));
  return hm_sweep_solve(s->sweep + HM_UPPER, s->sweep[HM_LOWER].result, t->lower_position, x,
                        s->to ? s->to : t->side[HM_UPPER].row);
}
