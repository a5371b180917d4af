#include "sparse/matrix.h"

#include "sparse/vendor_form.h"
#include "vector/vector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PLAIN, TRANSPOSED };

typedef struct {
  hm_structure *structure; /* the matrix's or its transpose; NULL until the form is built */
  const int32_t *source;   /* of a transpose's entries */
  const hm_sell_layout *layout;
  hm_sell_values *sell;
  hm_vendor_form vendor;
  hm_scalar *values; /* of the vendor's transposed form; its plain one reads the buffer's */
  uint64_t version;  /* of the buffer, when the values were loaded */
} form;

struct hm_matrix {
  int references;
  hm_structure *structure;
  hm_buffer values;
  hm_format format;
  bool keeps_values; /* somebody may have a pointer to the buffer's device array */
  form forms[2];
  hm_matrix_work work;
};

hm_status hm_matrix_create(hm_structure *structure, const hm_format *format, hm_matrix **matrix)
{
  HM_TRY(HM_HOST_NEW(1, matrix));
  **matrix = (hm_matrix){.references = 1,
                         .structure = hm_structure_retain(structure),
                         .values = hm_buffer_of_zeros((size_t)hm_structure_size(structure).entries * sizeof(hm_scalar)),
                         .format = *format};
  return HM_OK;
}

hm_matrix *hm_matrix_retain(hm_matrix *matrix)
{
  matrix->references++;
  return matrix;
}

static hm_status destroy_form(form *f)
{
  hm_status status = hm_vendor_form_destroy(&f->vendor);
  status = hm_first_failure(status, hm_values_destroy(&f->sell));
  if (f->layout) status = hm_first_failure(status, hm_structure_release_sell(f->structure, &f->layout));
  status = hm_first_failure(status, hm_release(&f->values));
  *f = (form){0};
  return status;
}

static hm_status destroy_forms(hm_matrix *m)
{
  const hm_status status = destroy_form(m->forms + PLAIN);
  return hm_first_failure(status, destroy_form(m->forms + TRANSPOSED));
}

hm_status hm_matrix_release(hm_matrix **matrix)
{
  hm_matrix *m = *matrix;
  *matrix = NULL;
  if (!m || --m->references) return HM_OK;

  hm_status status = destroy_forms(m);
  status = hm_first_failure(status, hm_buffer_destroy(&m->values));
  status = hm_first_failure(status, hm_structure_release(&m->structure));
  free(m);
  return status;
}

hm_status hm_matrix_set_format(hm_matrix *m, const hm_format *format)
{
  const bool same = format->sell == m->format.sell && format->spmv == m->format.spmv &&
                    !memcmp(&format->values, &m->format.values, sizeof format->values) &&
                    !memcmp(&format->request, &m->format.request, sizeof format->request);
  m->format = *format;
  return same ? HM_OK : destroy_forms(m);
}

hm_structure *hm_matrix_structure(const hm_matrix *m) { return m->structure; }
hm_buffer *hm_matrix_buffer(hm_matrix *m) { return &m->values; }
hm_matrix_work hm_matrix_work_done(const hm_matrix *m) { return m->work; }
bool hm_matrix_has_form(const hm_matrix *m, bool transposed) { return m->forms[transposed].structure; }

const hm_sell_info *hm_matrix_sell_info(const hm_matrix *m)
{
  return m->forms[PLAIN].layout ? hm_layout_info(m->forms[PLAIN].layout) : NULL;
}

int32_t hm_matrix_filled_rows(const hm_matrix *m, const int32_t **start)
{
  const hm_sell_info *sell = hm_matrix_sell_info(m);
  if (start) *start = m->forms[PLAIN].vendor.filled_start;
  return sell ? (int32_t)(sell->rows.rows - sell->rows.empty_rows) : m->forms[PLAIN].vendor.filled_rows;
}

/* A rounded form cannot stand in for the buffer. */
static bool has_exact_sell(const hm_matrix *m) { return m->forms[PLAIN].layout && !m->format.values.single; }

static bool sell_is_current(const hm_matrix *m)
{
  return has_exact_sell(m) && hm_buffer_unchanged_since(&m->values, m->forms[PLAIN].version);
}

static bool buffer_is_on_device(const hm_matrix *m) { return hm_buffer_is_current(&m->values, HM_ON_DEVICE); }
bool hm_matrix_is_on_device(const hm_matrix *m) { return sell_is_current(m) || buffer_is_on_device(m); }

static hm_status apply_to_sell(const form *f, const hm_entry_op *op)
{
  HM_ARENA(arena);
  const int32_t *row_start = NULL;
  if (hm_entry_op_needs_places(op)) HM_TRY(hm_structure_row_starts(f->structure, &arena, &row_start));
  return hm_values_apply(f->sell, row_start, op);
}

static hm_status apply_to_buffer(hm_matrix *m, const hm_entry_op *op)
{
  hm_csr csr = {.entries = hm_structure_size(m->structure).entries};
  if (hm_entry_op_needs_indices(op)) HM_TRY(hm_structure_csr(m->structure, &csr));
  csr.value = (hm_scalar *)m->values.device;
  return hm_csr_apply(&csr, op);
}

hm_status hm_matrix_acquire_values(hm_matrix *m, hm_access access, bool keep, hm_scalar **values)
{
  hm_buffer *buffer = &m->values;
  const bool fetches = (access & HM_READ) && !buffer_is_on_device(m);
  m->keeps_values |= keep;

  if (fetches && sell_is_current(m)) {
    HM_TRY(hm_buffer_acquire(buffer, HM_ON_DEVICE, HM_WRITE, hm_whole(buffer), values));
    HM_TRY(apply_to_sell(m->forms + PLAIN, &(hm_entry_op){.kind = HM_EXTRACT, .out = *values}));
    hm_buffer_filled_device(buffer);
    return HM_OK;
  }

  HM_TRY(hm_buffer_acquire(buffer, HM_ON_DEVICE, access, hm_whole(buffer), values));
  m->work.value_uploads += fetches && buffer->bytes && hm_buffer_is_current(buffer, HM_ON_HOST);
  return HM_OK;
}

hm_status hm_matrix_read_values(hm_matrix *m, hm_arena *arena, const hm_scalar **values)
{
  hm_scalar *extracted;
  if (buffer_is_on_device(m) || !sell_is_current(m))
    return hm_matrix_acquire_values(m, HM_READ, false, (hm_scalar **)values);

  HM_TRY(hm_arena_alloc(arena, m->values.bytes, &extracted));
  *values = extracted;
  return apply_to_sell(m->forms + PLAIN, &(hm_entry_op){.kind = HM_EXTRACT, .out = extracted});
}

hm_status hm_matrix_change(hm_matrix *m, const hm_entry_op *op)
{
  const bool overwrites = op->kind == HM_ZERO;
  const bool in_sell = overwrites ? has_exact_sell(m) : sell_is_current(m);
  const bool in_buffer = overwrites ? m->values.device != NULL : buffer_is_on_device(m);

  hm_status status = in_sell ? apply_to_sell(m->forms + PLAIN, op) : HM_OK;
  if (status == HM_OK && in_buffer) status = apply_to_buffer(m, op);
  if (status != HM_OK) {
    hm_buffer_write_failed(&m->values);
    return status;
  }

  hm_buffer_changed_everywhere(&m->values);
  if (in_buffer) hm_buffer_filled_device(&m->values);
  if (in_sell) m->forms[PLAIN].version = m->values.version;
  return HM_OK;
}

static hm_status build_form(hm_matrix *m, bool transposed, form *f)
{
  hm_csr csr;
  f->structure = m->structure;
  if (transposed) HM_TRY(hm_structure_transpose(m->structure, &f->structure, &f->source));

  if (m->format.sell) {
    HM_TRY(hm_structure_sell(f->structure, &m->format.request, &f->layout));
    return hm_values_create(f->layout, m->format.values, &f->sell);
  }

  bool sorted; /* kept by the structure, as when a layout is built */
  HM_TRY(hm_structure_csr(f->structure, &csr));
  if (!transposed) HM_TRY(hm_structure_is_sorted(f->structure, &sorted));
  if (transposed) HM_TRY(HM_NEW(csr.entries, &f->values));
  csr.value = f->values;
  if (!transposed) HM_TRY(hm_matrix_acquire_values(m, HM_WRITE, false, &csr.value));
  return hm_vendor_form_create(&csr, m->format.spmv, &f->vendor);
}

hm_status hm_matrix_build_form(hm_matrix *m, bool transposed)
{
  form *f = m->forms + transposed;
  if (f->structure) return HM_OK;

  const hm_status status = build_form(m, transposed, f);
  if (status != HM_OK) return hm_first_failure(status, destroy_form(f));
  m->work.forms_built++;
  return HM_OK;
}

static hm_status load_form(hm_matrix *m, form *f)
{
  HM_ARENA(arena);
  const hm_scalar *values;
  HM_TRY(hm_matrix_read_values(m, &arena, &values));

  if (f->layout) HM_TRY(apply_to_sell(f, &(hm_entry_op){.kind = HM_LOAD, .in = values, .map = f->source}));
  else if (f->values) HM_TRY(hm_gather(f->vendor.csr.entries, f->source, values, f->values));
  f->version = m->values.version;
  return HM_OK;
}

/* A SELL matrix that has its values on the host need not keep them on the device twice. */
hm_status hm_matrix_prepare(hm_matrix *m, bool transposed)
{
  form *f = m->forms + transposed;
  HM_TRY(hm_matrix_build_form(m, transposed));
  if (!hm_buffer_unchanged_since(&m->values, f->version)) HM_TRY(load_form(m, f));

  const bool twice = has_exact_sell(m) && !transposed && m->values.device;
  return twice && !m->keeps_values ? hm_buffer_free_device(&m->values) : HM_OK;
}

hm_status hm_matrix_diagonal(hm_matrix *m, hm_scalar *diagonal)
{
  const hm_entry_op op = {.kind = HM_READ_DIAGONAL, .out = diagonal};
  hm_scalar *values;
  HM_TRY(hm_set_bytes(diagonal, 0, (size_t)hm_structure_size(m->structure).rows * sizeof *diagonal));

  if (has_exact_sell(m)) {
    HM_TRY(hm_matrix_prepare(m, false));
    return apply_to_sell(m->forms + PLAIN, &op);
  }
  HM_TRY(hm_matrix_acquire_values(m, HM_READ, false, &values));
  return apply_to_buffer(m, &op);
}

hm_status hm_matrix_values_info(hm_matrix *m, hm_values_info *info)
{
  HM_TRY(hm_matrix_prepare(m, false));
  return hm_values_describe(m->forms[PLAIN].sell, info);
}

hm_status hm_matrix_multiply(hm_matrix *m, bool transposed, const hm_multiply *operands)
{
  const form *f = m->forms + transposed;
  HM_TRY(hm_matrix_prepare(m, transposed));
  return f->sell ? hm_values_multiply(f->sell, operands) : hm_vendor_form_multiply(&f->vendor, operands);
}

hm_status hm_matrix_multiply_columns(hm_matrix *m, bool transposed, const hm_block_multiply *b)
{
  const form *f = m->forms + transposed;
  HM_TRY(hm_matrix_prepare(m, transposed));
  if (f->sell) return hm_values_multiply_columns(f->sell, b);

  const hm_size size = hm_structure_size(f->structure);
  const bool packed = b->x_stride == size.columns && b->y_stride == size.rows;
  if (size.entries && b->count > 1 && packed && !b->adds) {
    hm_scalar largest;
    HM_TRY(hm_vendor_spmm(&f->vendor.csr, m->format.spmm, b->count, b->x, b->y));
    /* The vendor's padding multiplies entries of x by zero, which carries an Inf or NaN into rows that lack them. */
    HM_TRY(hm_vector_reduce(b->y_stride * b->count, HM_LARGEST_MAGNITUDE, b->y, &largest));
    if (isfinite((hm_real)largest)) return HM_OK;
  }

  for (int32_t j = 0; j < b->count; j++) {
    const hm_multiply column = hm_one_column(b, j);
    HM_TRY(hm_vendor_form_multiply(&f->vendor, &column));
  }
  return HM_OK;
}
