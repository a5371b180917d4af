/* A product by host aij, and the judgement of other results against it. NaN and Inf are always wrong. */
#pragma once

#include "bench.h"

typedef struct {
  const Csr *csr;
  PetscScalar *x, *y;   /* a random vector, and A x */
  PetscReal *tolerance; /* for each row: what rounding can explain, in any order of summation */
  double seconds;       /* of the host's multiply */
} Reference;

PetscErrorCode ReferenceCreate(const Csr *csr, uint64_t seed, Reference *reference);
PetscErrorCode ReferenceDestroy(Reference *reference);
/* Marks the row as wrong unless `result` is `times` A x. */
void ReferenceCheck(const Reference *reference, const PetscScalar result[], PetscReal times, const char what[],
                    Row *row);
/* For results with no bound per row: marks the row as wrong unless the two agree to about half their digits. */
PetscErrorCode CheckClose(Vec result, Vec expected, Row *row);
PetscErrorCode ReferenceCheckVector(const Reference *reference, Vec result, PetscReal times, const char what[],
                                    Row *row);
