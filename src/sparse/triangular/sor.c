/* Both triangles are stored multiplied by the inverse of the relaxed diagonal E, as L' and U'. A sweep is then a solve
   with a unit triangle, the same for rows and for nodes, and each level costs one wait:

     forward    (1 + L') new = E^-1 b + (1 - omega) x - U' x
     backward   (1 + U') new = E^-1 b + (1 - omega) x - L' x */
#include "sparse/triangular/sor.h"

#include "vector/vector.h"

#include <float.h>
#include <stdlib.h>

/* Below this PETSc calls an inode of one row singular. */
#define TINY_PIVOT ((hm_real)(100 * (HM_SINGLE ? FLT_EPSILON : DBL_EPSILON)))

struct hm_sor {
  hm_matrix *matrix;
  const hm_triangles *triangles;
  hm_sweep sweep[2];
  hm_scalar *blocks, *inverses;

  hm_relaxation relaxation; /* and the version of the values: what the above were loaded for */
  uint64_t version;
  hm_sor_state state;
};

hm_status hm_sor_destroy(hm_sor **sor)
{
  hm_sor *s = *sor;
  *sor = NULL;
  if (!s) return HM_OK;

  hm_status status = HM_RELEASE_ALL(&s->blocks, &s->inverses);
  for (int t = HM_LOWER; t <= HM_UPPER; t++) status = hm_first_failure(status, hm_sweep_destroy(s->sweep + t));
  status = hm_first_failure(status, hm_matrix_release(&s->matrix));
  free(s);
  return status;
}

static hm_status allocate(hm_sor *s, int node_limit)
{
  HM_TRY(hm_structure_triangles(hm_matrix_structure(s->matrix), node_limit, &s->triangles));
  if (!s->triangles->exist) return HM_OK;

  const size_t block_entries = (size_t)s->triangles->side->size * (size_t)node_limit;
  for (int t = HM_LOWER; t <= HM_UPPER; t++) HM_TRY(hm_sweep_create(s->triangles->side + t, false, s->sweep + t));
  HM_TRY(HM_NEW(block_entries, &s->blocks));
  return HM_NEW(block_entries, &s->inverses);
}

static hm_status create(hm_matrix *matrix, int node_limit, hm_sor **sor)
{
  HM_TRY(HM_HOST_NEW(1, sor));
  (*sor)->matrix = hm_matrix_retain(matrix);
  (*sor)->state = HM_SOR_NO_TRIANGLES;

  const hm_status status = allocate(*sor, node_limit);
  if (status != HM_OK) (void)hm_sor_destroy(sor);
  return status;
}

static hm_status load(hm_sor *s, hm_relaxation relaxation)
{
  HM_ARENA(arena);
  bool singular;
  hm_csr a;
  s->version = 0;
  HM_TRY(hm_structure_csr(hm_matrix_structure(s->matrix), &a));
  HM_TRY(hm_matrix_read_values(s->matrix, &arena, (const hm_scalar **)&a.value));

  HM_TRY(hm_blocks_invert(s->triangles, &a, relaxation, TINY_PIVOT, s->blocks, s->inverses, &singular));
  for (int t = HM_LOWER; !singular && t <= HM_UPPER; t++)
    HM_TRY(hm_blocks_load_sweep(s->triangles, s->inverses, &a, s->sweep + t));

  s->state = singular ? HM_SOR_SINGULAR : HM_SOR_READY;
  s->relaxation = relaxation;
  s->version = hm_matrix_buffer(s->matrix)->version;
  return HM_OK;
}

static bool has_layout(const hm_sor *s, const hm_matrix *matrix, int node_limit)
{
  return s && s->matrix == matrix && s->triangles->node_limit == node_limit;
}

bool hm_sor_is_prepared(const hm_sor *s, hm_matrix *matrix, hm_sor_settings settings, hm_sor_state *state)
{
  if (!has_layout(s, matrix, settings.node_limit)) return false;
  *state = s->state;
  if (!s->triangles->exist) return true;

  return hm_buffer_unchanged_since(hm_matrix_buffer(matrix), s->version) &&
         s->relaxation.omega == settings.relaxation.omega && s->relaxation.shift == settings.relaxation.shift;
}

hm_status hm_sor_prepare(hm_sor **sor, hm_matrix *matrix, hm_sor_settings settings, hm_sor_state *state)
{
  if (!has_layout(*sor, matrix, settings.node_limit)) {
    HM_TRY(hm_sor_destroy(sor));
    HM_TRY(create(matrix, settings.node_limit, sor));
  }

  if (!hm_sor_is_prepared(*sor, matrix, settings, state)) HM_TRY(load(*sor, settings.relaxation));
  *state = (*sor)->state;
  return HM_OK;
}

static size_t bytes_of_vector(const hm_sor *s) { return (size_t)s->triangles->side->size * sizeof(hm_scalar); }

/* Both vectors are by row, and may be the same. */
static hm_status solve(const hm_sor *s, int triangle, const hm_scalar *right, hm_scalar *x)
{
  const int32_t *row = s->triangles->side[triangle].row;
  return hm_sweep_solve(s->sweep + triangle, right, row, x, row);
}

static hm_status sweep_from_zero(const hm_sor *s, int triangle, const hm_scalar *b, hm_scalar *x)
{
  HM_TRY(hm_blocks_multiply(s->triangles, 1, s->inverses, b, 0, NULL, x));
  return solve(s, triangle, x, x);
}

/* The forward result y has E^-1 b - L' y = y, so the backward sweep's right side is (2 - omega) y. */
static hm_status sweep_both_from_zero(const hm_sor *s, const hm_scalar *b, hm_scalar *x)
{
  const hm_triangles *t = s->triangles;
  HM_TRY(hm_blocks_multiply(t, 2 - s->relaxation.omega, s->inverses, b, 0, NULL, x));
  HM_TRY(hm_sweep_solve(s->sweep + HM_LOWER, x, t->side[HM_LOWER].row, NULL, NULL));
  return hm_sweep_solve(s->sweep + HM_UPPER, s->sweep[HM_LOWER].result, t->lower_position, x, t->side[HM_UPPER].row);
}

static hm_status sweep(const hm_sor *s, int triangle, const hm_scalar *b, hm_scalar *x)
{
  const hm_sweep *other = s->sweep + (triangle == HM_LOWER ? HM_UPPER : HM_LOWER);
  hm_scalar *right = other->result;
  HM_TRY(hm_blocks_multiply(s->triangles, 1, s->inverses, b, 1 - s->relaxation.omega, x, right));
  HM_TRY(hm_sweep_subtract(other, x, right));
  return solve(s, triangle, right, x);
}

hm_status hm_sor_relax(const hm_sor *s, hm_sor_sweeps sweeps, const hm_scalar *b, hm_scalar *x)
{
  if (sweeps.zero_guess) {
    if (sweeps.forward && sweeps.backward) HM_TRY(sweep_both_from_zero(s, b, x));
    else if (sweeps.forward || sweeps.backward) HM_TRY(sweep_from_zero(s, sweeps.forward ? HM_LOWER : HM_UPPER, b, x));
    sweeps.count--;
  }

  for (int64_t i = 0; i < sweeps.count; i++) {
    if (sweeps.forward) HM_TRY(sweep(s, HM_LOWER, b, x));
    if (sweeps.backward) HM_TRY(sweep(s, HM_UPPER, b, x));
  }
  return HM_OK;
}

hm_status hm_sor_multiply_diagonal(const hm_sor *s, hm_real alpha, const hm_scalar *x, const hm_scalar *z, hm_scalar *y)
{
  return hm_blocks_multiply(s->triangles, alpha, s->blocks, x, z ? 1 : 0, z, y);
}

hm_status hm_sor_eisenstat(const hm_sor *s, const hm_scalar *b, hm_scalar *x)
{
  HM_ARENA(arena);
  hm_scalar *rest = s->sweep[HM_UPPER].result, *correction;
  HM_TRY(hm_arena_alloc(&arena, bytes_of_vector(s), &correction));

  HM_TRY(sweep_from_zero(s, HM_UPPER, b, x));
  HM_TRY(hm_sor_multiply_diagonal(s, 1 - 2 / s->relaxation.omega, x, b, rest));
  HM_TRY(sweep_from_zero(s, HM_LOWER, rest, correction));
  return hm_vector_combine(s->triangles->side->size, 2, (const hm_scalar[]){1, 1}, (const hm_scalar *[]){x, correction},
                           x);
}

hm_status hm_sor_multiply_upper(const hm_sor *s, hm_real shift, const hm_scalar *b, hm_scalar *x)
{
  const hm_relaxation relaxation = {s->relaxation.omega, shift};
  HM_TRY(hm_set_bytes(x, 0, bytes_of_vector(s)));
  HM_TRY(hm_sweep_subtract(s->sweep + HM_UPPER, b, x));
  return hm_blocks_unscale(s->triangles->side->size, s->blocks, s->inverses, relaxation, b, x);
}
