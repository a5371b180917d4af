#include "sparse/sell/values.h"

#include "sparse/finish.h"
#include "sparse/sell/compress.h"
#include "sparse/sell/spmv_stencil.h"

#include <stdlib.h>

/* Half of a stencil is kept only where it has at most this share of the layout's bytes. */
static const double worthwhile = 0.8;

enum {
  /* A smaller matrix multiplies in the time of a launch, and looking at new values would take longer. */
  FEWEST_TO_COMPRESS = 2048,
  /* For fewer columns, the kernels that take several would mostly repeat the last. */
  FEWEST_COLUMNS = 3,
};

struct hm_sell_values {
  const hm_sell_layout *layout;
  const hm_sell_info *info;
  hm_values_request request;
  size_t count;

  hm_scalar *full;    /* NULL while another form stands for them */
  hm_storage storage; /* of `compact`, or HM_FULL_VALUES without that */
  void *compact, *singles;
  hm_dictionary dictionary;
  bool tried_compact, tried_singles;
  hm_counterexamples *known;
  const hm_scalar *written_backwards; /* by the last multiply */
};

hm_status hm_values_create(const hm_sell_layout *layout, hm_values_request request, hm_sell_values **values)
{
  const hm_sell_info *info = hm_layout_info(layout);
  request.compress &= hm_layout_reads_any_storage(layout) && info->rows.entries >= FEWEST_TO_COMPRESS;
  HM_TRY(HM_HOST_NEW(1, values));
  **values =
      (hm_sell_values){.layout = layout, .info = info, .request = request, .count = hm_layout_value_count(layout)};
  return HM_OK;
}

hm_status hm_values_destroy(hm_sell_values **values)
{
  hm_sell_values *v = *values;
  *values = NULL;
  if (!v) return HM_OK;

  const hm_status status = HM_RELEASE_ALL(&v->full, &v->compact, &v->singles, &v->dictionary.values, &v->known);
  free(v);
  return status;
}

static hm_sell_source in_full(hm_scalar *values) { return (hm_sell_source){HM_FULL_VALUES, values, NULL}; }

/* Writes the values in full, with zeros as padding. */
static hm_status write_in_full(const hm_sell_values *v, hm_scalar *full)
{
  const hm_sell a = hm_layout_first_panel(v->layout, in_full(full));
  if (v->storage == HM_CODES) return hm_decode_values(v->dictionary.values, v->compact, v->count, full);

  HM_TRY(hm_set_bytes(full, 0, v->count * sizeof *full));
  if (v->storage == HM_STENCIL_CODES) return hm_decode_stencil(v->dictionary.values, v->compact, &v->info->stencil, &a);
  return v->storage == HM_STENCIL_HALF ? hm_restore_stencil(v->compact, &v->info->stencil, &a) : HM_OK;
}

/* The block is most likely the one that the values had before, from the pool. */
static hm_status expand(const hm_sell_values *v, hm_scalar **full)
{
  HM_TRY(HM_NEW(v->count, full));
  const hm_status status = write_in_full(v, *full);
  return status == HM_OK ? HM_OK : hm_first_failure(status, hm_release(full));
}

static hm_status return_to_full(hm_sell_values *v)
{
  if (!v->full) HM_TRY(expand(v, &v->full));

  v->storage = HM_FULL_VALUES;
  v->tried_compact = v->tried_singles = false;
  const hm_status status = hm_free(&v->compact);
  return hm_first_failure(status, hm_free(&v->singles));
}

hm_status hm_values_apply(hm_sell_values *v, const int32_t *row_start, const hm_entry_op *op)
{
  if (hm_entry_op_writes(op)) HM_TRY(return_to_full(v));
  if (v->full) return hm_layout_apply(v->layout, v->full, row_start, op);

  hm_scalar *full;
  HM_TRY(expand(v, &full));
  const hm_status status = hm_layout_apply(v->layout, full, row_start, op);
  return hm_first_failure(status, hm_free(&full));
}

static hm_status try_codes(hm_sell_values *v)
{
  HM_ARENA(arena);
  const hm_stencil *stencil = &v->info->stencil;
  const hm_sell a = hm_layout_first_panel(v->layout, in_full(v->full));
  if (!v->dictionary.values) HM_TRY(HM_NEW(HM_CODE_COUNT, &v->dictionary.values));
  HM_TRY(hm_find_values(v->full, v->count, v->known, &arena, &v->dictionary));
  if (!v->dictionary.count) return HM_OK;

  HM_TRY(hm_alloc(stencil->points ? hm_stencil_code_bytes(stencil) : v->count, &v->compact));
  HM_TRY(stencil->points ? hm_encode_stencil(&v->dictionary, &a, stencil, v->compact)
                         : hm_encode_values(&v->dictionary, v->full, v->count, v->compact));
  v->storage = stencil->points ? HM_STENCIL_CODES : HM_CODES;
  return HM_OK;
}

static hm_status try_half(hm_sell_values *v)
{
  const hm_stencil *stencil = &v->info->stencil;
  const hm_sell a = hm_layout_first_panel(v->layout, in_full(v->full));
  const size_t bytes = hm_stencil_half_bytes(stencil);
  bool symmetric;
  if (!stencil->balanced || (double)bytes > worthwhile * (double)v->info->streamed_bytes) return HM_OK;

  HM_TRY(hm_alloc(bytes, &v->compact));
  HM_TRY(hm_halve_stencil(&a, stencil, v->known, v->compact, &symmetric));
  if (!symmetric) return hm_release(&v->compact);
  v->storage = HM_STENCIL_HALF;
  return HM_OK;
}

static hm_status try_compact(hm_sell_values *v)
{
  hm_chances chances = {true, true};
  if (v->known) {
    HM_TRY(hm_check_counterexamples(v->known, v->full, &chances));
  } else {
    HM_TRY(HM_NEW(1, &v->known));
    const hm_status status = hm_set_bytes(v->known, 0xff, sizeof *v->known);
    if (status != HM_OK) return hm_first_failure(status, hm_release(&v->known));
  }

  if (chances.few_values) HM_TRY(try_codes(v));
  if (chances.symmetry && !v->compact) HM_TRY(try_half(v));
  return v->compact ? hm_free(&v->full) : HM_OK;
}

static hm_status try_singles(hm_sell_values *v)
{
  bool fit;
  HM_TRY(hm_alloc(v->count * sizeof(hm_scalar) / 2, &v->singles));
  HM_TRY(hm_round_values(v->full, v->count, v->singles, &fit));
  if (!fit) return hm_release(&v->singles);
  return v->request.single ? hm_free(&v->full) : HM_OK;
}

/* A form for which the device has no room is left out. */
static hm_status try_once(hm_sell_values *v, hm_status (*attempt)(hm_sell_values *), bool *tried, void **form)
{
  if (*tried) return HM_OK;

  const hm_status status = attempt(v);
  if (status != HM_OK && v->full) {
    v->storage = HM_FULL_VALUES;
    HM_TRY(hm_release(form));
  }
  *tried = status == HM_OK || status == HM_ERROR_DEVICE_MEMORY || !v->full;
  return status == HM_ERROR_DEVICE_MEMORY ? HM_OK : status;
}

/* The exact forms are no larger than singles, so they serve a rounded multiply too. */
static hm_status choose(hm_sell_values *v, bool rounded, hm_sell_source *source)
{
  if (v->request.compress) HM_TRY(try_once(v, try_compact, &v->tried_compact, &v->compact));
  *source = (hm_sell_source){v->storage, v->compact ? v->compact : v->full, v->dictionary.values};

  const bool rounds = (rounded || v->request.single) && !HM_SINGLE && hm_layout_reads_any_storage(v->layout);
  if (v->compact || !rounds) return HM_OK;
  HM_TRY(try_once(v, try_singles, &v->tried_singles, &v->singles));
  if (v->singles) *source = (hm_sell_source){HM_SINGLES, v->singles, NULL};
  return HM_OK;
}

static bool is_stencil(hm_storage storage) { return storage == HM_STENCIL_CODES || storage == HM_STENCIL_HALF; }

static hm_stencil_matrix as_stencil(const hm_sell_values *v)
{
  return (hm_stencil_matrix){&v->info->stencil, v->compact,
                             v->storage == HM_STENCIL_CODES ? v->dictionary.values : NULL};
}

hm_status hm_values_multiply(hm_sell_values *v, const hm_multiply *m)
{
  hm_sell_source source;
  HM_TRY(choose(v, m->rounded, &source));
  if (!is_stencil(source.storage)) return hm_layout_multiply(v->layout, source, m);

  /* Here the vectors are most of the traffic. The part of x that was written last is still in the cache. */
  const hm_stencil_matrix stencil = as_stencil(v);
  const bool backwards = m->x != v->written_backwards;
  v->written_backwards = backwards ? m->y : NULL;
  return hm_spmv_stencil(&stencil, m, backwards);
}

hm_status hm_values_multiply_columns(hm_sell_values *v, const hm_block_multiply *m)
{
  hm_sell_source source;
  HM_TRY(choose(v, false, &source));

  const hm_stencil_matrix stencil = as_stencil(v);
  for (int32_t first = 0; first < m->count;) {
    const hm_block_multiply some = hm_some_columns(m, first, HM_COLUMNS_AT_ONCE);
    const bool together =
        some.count >= FEWEST_COLUMNS && (is_stencil(source.storage) || hm_layout_takes_columns(v->layout));
    const hm_multiply one = hm_one_column(m, first);

    if (!together) HM_TRY(hm_values_multiply(v, &one));
    else if (is_stencil(source.storage)) HM_TRY(hm_spmv_stencil_columns(&stencil, &some));
    else HM_TRY(hm_layout_multiply_columns(v->layout, source, &some));
    first += together ? some.count : 1;
  }
  return HM_OK;
}

hm_status hm_values_describe(hm_sell_values *v, hm_values_info *info)
{
  hm_sell_source source;
  HM_TRY(choose(v, false, &source));

  const int64_t stored = v->info->totals.stored_values, scalar = sizeof(hm_scalar);
  *info = (hm_values_info){source.storage, v->dictionary.count, v->info->streamed_bytes};
  if (source.storage == HM_CODES) info->streamed_bytes -= stored * (scalar - 1);
  if (source.storage == HM_SINGLES) info->streamed_bytes -= stored * scalar / 2;
  if (source.storage == HM_STENCIL_CODES) info->streamed_bytes = (int64_t)hm_stencil_code_bytes(&v->info->stencil);
  if (source.storage == HM_STENCIL_HALF) info->streamed_bytes = (int64_t)hm_stencil_half_bytes(&v->info->stencil);
  return HM_OK;
}
