/* Finding out whether a layout's values can be stored in fewer bytes, storing them so, and getting them back.
   Values are compared by their bits, so nothing is lost: not the sign of a zero, nor a NaN. */
#pragma once

#include "device/arena.h"
#include "sparse/sell/sell.h"
#include "sparse/sell/stencil.h"

/* On the device, with all bits set at first: the places of the values that last ruled a form out. New values mostly
   differ in the same places, and then no others need be read. */
typedef struct {
  uint64_t distinct[HM_CODE_COUNT];
  uint64_t unequal[2]; /* of an entry and its mirror image */
  int found_unequal, lacks_image;
} hm_counterexamples;

typedef struct {
  bool few_values, symmetry;
} hm_chances;
HM_API hm_status hm_check_counterexamples(const hm_counterexamples *known, const hm_scalar *values,
                                          hm_chances *chances);

/* The dictionary has HM_CODE_COUNT values. `index` serves to encode, and lasts as long as the arena. */
typedef struct {
  hm_scalar *values;
  int count; /* zero if there are too many */
  void *index;
} hm_dictionary;
HM_API hm_status hm_find_values(const hm_scalar *values, size_t count, hm_counterexamples *known, hm_arena *arena,
                                hm_dictionary *dictionary);
HM_API hm_status hm_encode_values(const hm_dictionary *dictionary, const hm_scalar *values, size_t count,
                                  uint8_t *codes);
HM_API hm_status hm_decode_values(const hm_scalar *dictionary, const uint8_t *codes, size_t count, hm_scalar *values);

/* For these, `sell` has the values in full and the stencil's pattern, in one panel. */
HM_API hm_status hm_encode_stencil(const hm_dictionary *dictionary, const hm_sell *sell, const hm_stencil *s,
                                   uint8_t *codes);
HM_API hm_status hm_decode_stencil(const hm_scalar *dictionary, const uint8_t *codes, const hm_stencil *s,
                                   const hm_sell *sell);
HM_API hm_status hm_halve_stencil(const hm_sell *sell, const hm_stencil *s, hm_counterexamples *known, hm_scalar *half,
                                  bool *symmetric);
HM_API hm_status hm_restore_stencil(const hm_scalar *half, const hm_stencil *s, const hm_sell *sell);

/* `singles` has half the bytes. They do not fit if a value would overflow, or lose digits by underflow. */
HM_API hm_status hm_round_values(const hm_scalar *values, size_t count, void *singles, bool *fit);
