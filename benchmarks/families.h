/* Seeded generators for the kinds of matrix that a multiply meets. */
#pragma once

#include "values.h"

#include <stdbool.h>

typedef enum { STENCIL7, STENCIL27, BLOCK27, MESH, WIDE, POWER_LAW, CIRCUIT, SMALL7, FAMILIES } Family;
extern const char *const family_names[FAMILIES];

/* A wide row has up to WIDE_LONGEST entries. In the default band the part of x that neighbouring rows read stays in
   the first cache, which favours the vendor's CSR. */
enum { WIDE_LONGEST = 1500, WIDE_BAND = 4000 };

typedef struct {
  double scale;   /* of the rows and the nonzeros */
  bool unaligned; /* grids get odd sides instead of multiples of 32 */
  uint64_t seed;
  int64_t band; /* the columns over which a wide row is spread; 0 for the default */
} FamilySize;

/* False for symmetric values on a pattern that is not symmetric. */
bool family_allows(Family family, ValueKind kind);

/* These return NULL, or why there is no matrix. A pattern has no values yet; several may be made at once. */
const char *family_pattern(Family family, const FamilySize *size, Csr *a);
/* Gives the family's pattern values, or new ones. */
const char *family_values(Family family, ValueKind kind, const FamilySize *size, Csr *a);
/* On a cube of nodes; `box` couples all 26 neighbours instead of 6. The values are zero. */
const char *family_stencil(int64_t side, bool box, int unknowns, Csr *a);
