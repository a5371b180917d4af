#include "sparse/vendor_form.h"

#include "primitives/reduce.hpp"
#include "sparse/finish.h"

using namespace hm;

static hm_status leave_out_empty_rows(hm_vendor_form *form)
{
  HM_ARENA(arena);
  const hm_csr a = form->csr;
  int32_t *rows;
  HM_TRY(HM_TEMPORARY(&arena, a.rows, &rows));
  HM_TRY(select_if(
      "filled rows", a.rows, rows, &form->filled_rows, HM_LAMBDA(int32_t i) { return a.start[i + 1] > a.start[i]; }));

  const int32_t count = form->filled_rows;
  if (!count || 5 * (int64_t)count > 2 * (int64_t)a.rows) return HM_OK; /* the ratio at which PETSc's AIJ does it */
  HM_TRY(HM_NEW(count, &form->filled));
  HM_TRY(HM_NEW(count + 1, &form->filled_start));
  HM_TRY(HM_NEW(count, &form->filled_y));
  HM_TRY(hm_copy(form->filled, rows, (size_t)count * sizeof *rows));

  int32_t *start = form->filled_start;
  return for_each(
      "starts of filled rows", count + 1,
      HM_LAMBDA(int32_t r) { start[r] = r < count ? a.start[rows[r]] : a.entries; });
}

hm_status hm_vendor_form_create(const hm_csr *csr, hm_vendor_algorithm algorithm, hm_vendor_form *form)
{
  *form = {};
  form->csr = *csr;
  HM_TRY(leave_out_empty_rows(form));

  hm_csr seen = *csr;
  if (form->filled) {
    seen.rows = form->filled_rows;
    seen.start = form->filled_start;
  }
  return hm_vendor_spmv_create(&seen, algorithm, &form->spmv);
}

hm_status hm_vendor_form_destroy(hm_vendor_form *form)
{
  void *const arrays[] = {&form->filled, &form->filled_start, &form->filled_y, nullptr};
  const hm_status status = hm_vendor_spmv_destroy(&form->spmv);
  return hm_first_failure(status, hm_release_all(arrays));
}

static hm_status multiply_plainly(const void *matrix, const hm_multiply *m)
{
  const hm_vendor_form *form = static_cast<const hm_vendor_form *>(matrix);
  const hm_real sign = m->subtract ? -1 : 1;
  if (m->addend || form->filled || !form->csr.entries) HM_TRY(hm_start_from_addend(m, form->csr.rows));
  if (!form->csr.entries) return HM_OK;
  if (!form->filled) return hm_vendor_spmv_apply(form->spmv, sign, m->x, m->addend ? 1 : 0, m->y);

  const hm_scatter_map to_rows = {form->filled_rows, form->filled, nullptr, nullptr};
  HM_TRY(hm_vendor_spmv_apply(form->spmv, sign, m->x, 0, form->filled_y));
  return hm_scatter(&to_rows, HM_ADD, form->filled_y, m->y);
}

hm_status hm_vendor_form_multiply(const hm_vendor_form *form, const hm_multiply *m)
{
  return hm_multiply_in_steps(multiply_plainly, form, form->csr.rows, m);
}
