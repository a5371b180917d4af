#include "sparse/triangular/factors.h"

#include "device/tuning.h"
#include "sparse/triangular/levels.h"

#include <stdlib.h>
#include <string.h>

enum { LOWER, UPPER };

/* The two sweeps that solve with the factors, or with their transposes. */
typedef struct {
  hm_csr csr;
  hm_sweep sweep[2];
  int32_t *diagonal, *position[2], *from[2], *to;
  bool ready, loaded;
} solver;

struct hm_factors {
  solver plain, transposed;
  int32_t *transposed_source;
  hm_index *row_order, *column_order;
  int sweep_blocks;
};

static hm_status destroy_solver(solver *s)
{
  for (int t = LOWER; t <= UPPER; t++) {
    hm_sweep *w = s->sweep + t;
    HM_TRY(
        HM_RELEASE_ALL(&w->tasks, &w->row, &w->needs, &w->value, &w->scale, &w->result, s->position + t, s->from + t));
  }
  s->ready = s->loaded = false;
  HM_TRY(HM_RELEASE_ALL(&s->diagonal, &s->to));
  return hm_csr_release(&s->csr);
}

static hm_status upload_sweep(const hm_schedule *schedule, int triangle, bool has_diagonal, solver *s)
{
  const size_t n = (size_t)s->csr.rows;
  hm_sweep *w = s->sweep + triangle;
  *w = (hm_sweep){.size = s->csr.rows, .task_count = (int32_t)schedule->task_count, .lower = triangle == LOWER};
  HM_TRY(HM_CLONE(schedule->tasks, schedule->task_count, &w->tasks));
  HM_TRY(HM_CLONE(schedule->row, n, &w->row));
  HM_TRY(HM_CLONE(schedule->position, n, s->position + triangle));
  HM_TRY(HM_NEW(schedule->entries, &w->needs));
  HM_TRY(HM_NEW(schedule->entries, &w->value));
  HM_TRY(HM_NEW(has_diagonal ? n : 0, &w->scale));
  return HM_NEW(n + 1, &w->result);
}

/* Uploads order[row[p]] for each position p. */
static hm_status upload_places(const hm_schedule *schedule, const hm_index *order, int32_t n, int32_t *scratch,
                               int32_t **places)
{
  for (int32_t p = 0; order && p < n; p++) scratch[p] = (int32_t)order[schedule->row[p]];
  return HM_CLONE(order ? scratch : schedule->row, n, places);
}

typedef struct {
  int32_t *diagonal;
  hm_schedule schedule[2];
} solver_plan;

static hm_status plan_solver(const hm_pattern *a, const hm_index *b_order, const hm_index *x_order, int with_diagonal,
                             solver_plan *plan, solver *s)
{
  const int32_t n = (int32_t)a->rows;
  HM_TRY(hm_check_size(a->rows, a->columns, hm_entries(a)));
  HM_TRY(HM_HOST_NEW(n, &plan->diagonal));
  if (hm_find_diagonals(a, plan->diagonal) >= 0) return HM_OK;
  HM_TRY(hm_csr_upload(a, &s->csr));
  HM_TRY(HM_NEW(s->csr.entries, &s->csr.value));
  HM_TRY(HM_CLONE(plan->diagonal, n, &s->diagonal));
  for (int t = LOWER; t <= UPPER; t++) {
    HM_TRY(hm_schedule_triangle(a, plan->diagonal, t == LOWER, hm_device()->wavefront, plan->schedule + t));
    HM_TRY(upload_sweep(plan->schedule + t, t, t == with_diagonal, s));
  }
  int32_t *scratch = plan->diagonal;
  HM_TRY(upload_places(plan->schedule + LOWER, b_order, n, scratch, s->from + LOWER));
  HM_TRY(upload_places(plan->schedule + UPPER, x_order, n, scratch, &s->to));
  for (int32_t i = 0; i < n; i++) scratch[plan->schedule[UPPER].position[i]] = plan->schedule[LOWER].position[i];
  HM_TRY(HM_CLONE(scratch, n, s->from + UPPER));
  s->ready = true;
  return HM_OK;
}

static hm_status create_solver(const hm_pattern *a, const hm_index *b_order, const hm_index *x_order, int with_diagonal,
                               solver *s)
{
  solver_plan plan = {0};
  const hm_status status = plan_solver(a, b_order, x_order, with_diagonal, &plan, s);
  free(plan.diagonal);
  for (int t = LOWER; t <= UPPER; t++) hm_schedule_free(plan.schedule + t);
  if (status != HM_OK) (void)destroy_solver(s);
  return status;
}

static hm_status keep_order(const hm_index *order, hm_index n, hm_index **copy)
{
  if (!order) return HM_OK;
  HM_TRY(HM_HOST_NEW(n, copy));
  memcpy(*copy, order, (size_t)n * sizeof *order);
  return HM_OK;
}

hm_status hm_factors_create(const hm_pattern *pattern, const hm_index *row_order, const hm_index *column_order,
                            hm_factors **factors)
{
  HM_TRY(HM_HOST_NEW(1, factors));
  hm_factors *f = *factors;
  f->sweep_blocks = hm_target_of(hm_device()).sweep_blocks;
  hm_status status = keep_order(row_order, pattern->rows, &f->row_order);
  if (status == HM_OK) status = keep_order(column_order, pattern->rows, &f->column_order);
  if (status == HM_OK) status = create_solver(pattern, row_order, column_order, UPPER, &f->plain);
  if (!f->plain.ready) (void)hm_factors_destroy(factors);
  return status;
}

hm_status hm_factors_destroy(hm_factors **factors)
{
  hm_factors *f = *factors;
  if (!f) return HM_OK;
  HM_TRY(destroy_solver(&f->plain));
  HM_TRY(destroy_solver(&f->transposed));
  HM_TRY(hm_release(&f->transposed_source));
  free(f->row_order);
  free(f->column_order);
  free(f);
  *factors = NULL;
  return HM_OK;
}

const hm_csr *hm_factors_csr(const hm_factors *factors) { return &factors->plain.csr; }
int64_t hm_factors_entries(const hm_factors *factors) { return factors->plain.csr.entries; }

static hm_status load_sweeps(solver *s)
{
  for (int t = LOWER; t <= UPPER; t++) HM_TRY(hm_sweep_load(s->sweep + t, &s->csr, s->diagonal, s->position[t]));
  s->loaded = true;
  return HM_OK;
}

hm_status hm_factors_upload(hm_factors *f, const hm_scalar *host_values)
{
  f->plain.loaded = f->transposed.loaded = false;
  HM_TRY(hm_upload(f->plain.csr.value, host_values, (size_t)f->plain.csr.entries * sizeof *host_values));
  return load_sweeps(&f->plain);
}

hm_status hm_factors_compute(hm_factors *f, const hm_scalar *values, int32_t *map, const hm_pivot_rule *rule,
                             bool *suspect_pivot)
{
  solver *s = &f->plain;
  unsigned *state, sound = 0;
  s->loaded = f->transposed.loaded = false;
  HM_TRY(hm_gather(s->csr.entries, map, values, s->csr.value));
  HM_TRY(HM_NEW((size_t)s->csr.rows + 2, &state));
  hm_status status = hm_ilu0(&s->csr, s->diagonal, s->sweep[LOWER].row, rule, state);
  if (status == HM_OK) status = hm_download(&sound, state + s->csr.rows + 1, sizeof sound);
  HM_TRY(hm_first_failure(status, hm_free(&state)));
  *suspect_pivot = !sound;
  return sound ? load_sweeps(s) : HM_OK;
}

static hm_status create_transposed(hm_factors *f)
{
  hm_derived_pattern plain, transposed = {0};
  HM_TRY(hm_csr_download(&f->plain.csr, &plain));
  hm_status status = hm_transpose(&plain.pattern, &transposed);
  if (status == HM_OK && !f->transposed_source)
    status = HM_CLONE(transposed.source, f->plain.csr.entries, &f->transposed_source);
  if (status == HM_OK)
    status = create_solver(&transposed.pattern, f->column_order, f->row_order, LOWER, &f->transposed);
  hm_derived_free(&plain);
  hm_derived_free(&transposed);
  return status;
}

hm_status hm_factors_solve(hm_factors *f, bool transposed, const hm_scalar *b, hm_scalar *x)
{
  solver *s = transposed ? &f->transposed : &f->plain;
  if (!f->plain.loaded)
    return hm_fail(HM_ERROR_DEVICE, "The last numeric factorisation failed; repeat it before solving");
  if (!s->ready) HM_TRY(create_transposed(f));
  if (!s->loaded) {
    HM_TRY(hm_gather(s->csr.entries, f->transposed_source, f->plain.csr.value, s->csr.value));
    HM_TRY(load_sweeps(s));
  }
  HM_TRY(hm_sweep_solve(s->sweep + LOWER, f->sweep_blocks, b, s->from[LOWER], NULL, NULL));
  return hm_sweep_solve(s->sweep + UPPER, f->sweep_blocks, s->sweep[LOWER].result, s->from[UPPER], x, s->to);
}
