/* Seeded generators for the kinds of matrix that a multiply meets. */
#pragma once

#include "csr.h"

#include <stdbool.h>

typedef enum { STENCIL7, STENCIL27, BLOCK27, MESH, WIDE, POWER_LAW, CIRCUIT, SMALL7, FAMILIES } Family;
extern const char *const family_names[FAMILIES];

typedef struct {
  double scale;   /* of the rows and the nonzeros */
  bool unaligned; /* grids get odd sides instead of multiples of 32 */
  uint64_t seed;
} FamilySize;

/* These return NULL, or why there is no matrix. The values are random. */
const char *family_generate(Family family, const FamilySize *size, Csr *a);
/* On a cube of nodes; `box` couples all 26 neighbours instead of 6. */
const char *family_stencil(int64_t side, bool box, int unknowns, uint64_t seed, Csr *a);
