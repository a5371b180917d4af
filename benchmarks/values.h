/* The kinds of value that a generated pattern can be given. */
#pragma once

#include "csr.h"

typedef enum { RANDOM_VALUES, SYMMETRIC_VALUES, FEW_VALUES, CONSTANT_VALUES, VALUE_KINDS } ValueKind;
extern const char *const value_names[VALUE_KINDS];

enum { FEW_DISTINCT = 100 };

/* Fills the array of values. Symmetric ones need a symmetric pattern. Constant ones repeat one random symmetric stencil
   on a grid with `unknowns` on each node; with 0 for that, they are the ones of a graph. */
void values_fill(ValueKind kind, uint64_t seed, int unknowns, Csr *a);
