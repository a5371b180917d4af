/* A sparse matrix: a structure and its values, counted by reference. It needs no host copy of either.

   The values, in CSR order, are a buffer. The forms that multiply (SELL or the vendor's CSR, plain and transposed)
   are built on first use, remember the buffer's version, and load themselves again when it has moved on. */
#pragma once

#include "device/buffer.h"
#include "sparse/entry_op.h"
#include "sparse/sell/values.h"
#include "sparse/structure.h"

typedef struct {
  bool sell; /* else the vendor multiplies, with CSR */
  hm_sell_request request;
  hm_vendor_algorithm spmv, spmm;
  hm_values_request values;
} hm_format;

typedef struct hm_matrix hm_matrix;

/* Takes a reference to the structure. The values start as zeros, and nothing is allocated on the device yet. */
HM_API hm_status hm_matrix_create(hm_structure *structure, const hm_format *format, hm_matrix **matrix);
HM_API hm_matrix *hm_matrix_retain(hm_matrix *matrix);
/* Accepts NULL, and sets it. */
HM_API hm_status hm_matrix_release(hm_matrix **matrix);
/* Drops the forms that multiply, if the format is another. */
HM_API hm_status hm_matrix_set_format(hm_matrix *matrix, const hm_format *format);

HM_API hm_structure *hm_matrix_structure(const hm_matrix *matrix);
/* For the host's side: giving it an array, holding that, announcing a write to it, or fetching the values. */
HM_API hm_buffer *hm_matrix_buffer(hm_matrix *matrix);

/* The values on the device in CSR order, valid until the arena ends or the matrix is used in another way. They cross
   the bus only if the device has them in no form. */
HM_API hm_status hm_matrix_read_values(hm_matrix *matrix, hm_arena *arena, const hm_scalar **values);
/* The buffer's own device array. After a write, call hm_buffer_written() or hm_buffer_write_failed(). A SELL matrix
   whose host copy is current frees this array at its next multiply, unless `keep` has ever been set. */
HM_API hm_status hm_matrix_acquire_values(hm_matrix *matrix, hm_access access, bool keep, hm_scalar **values);

/* Whether the device has the current values, in any form. */
HM_API bool hm_matrix_is_on_device(const hm_matrix *matrix);
/* Changes the values in every current form on the device; it needs hm_matrix_is_on_device(), except for HM_ZERO. If
   the host's copy is current, the caller must make the same change there. After a failure only that copy counts. */
HM_API hm_status hm_matrix_change(hm_matrix *matrix, const hm_entry_op *op);
/* Zero where a row has no diagonal entry. */
HM_API hm_status hm_matrix_diagonal(hm_matrix *matrix, hm_scalar *diagonal);

/* What a matrix has done so far, for its owner's counters. */
typedef struct {
  int64_t forms_built, value_uploads;
} hm_matrix_work;
HM_API hm_matrix_work hm_matrix_work_done(const hm_matrix *matrix);

/* Builds the form that multiplies, without loading values. A multiply does this itself where it is needed. */
HM_API hm_status hm_matrix_build_form(hm_matrix *matrix, bool transposed);
/* The same, and loads the current values. */
HM_API hm_status hm_matrix_prepare(hm_matrix *matrix, bool transposed);
HM_API bool hm_matrix_has_form(const hm_matrix *matrix, bool transposed);
/* Of the plain form, which must have been built. NULL if that is not SELL. */
HM_API const hm_sell_info *hm_matrix_sell_info(const hm_matrix *matrix);
/* Of the plain form, which must be SELL. It loads the current values. */
HM_API hm_status hm_matrix_values_info(hm_matrix *matrix, hm_values_info *info);
/* Of the plain form, which must have been built: the rows that have entries. Where the vendor's form leaves out the
   others, `start` gets the starts of those that are left, on the device; else NULL. */
HM_API int32_t hm_matrix_filled_rows(const hm_matrix *matrix, const int32_t **start);

HM_API hm_status hm_matrix_multiply(hm_matrix *matrix, bool transposed, const hm_multiply *m);
HM_API hm_status hm_matrix_multiply_columns(hm_matrix *matrix, bool transposed, const hm_block_multiply *m);
