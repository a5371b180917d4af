/* Every sparse product is a chain of two or three factors, multiplied from the right on the device. In parallel the
   last factor gets the rows of other ranks that the one before it needs, and each rank is left with terms to sum. */
#pragma once

#include "petsc/mat/local_rows.h"

/* All zero is an empty one. */
typedef struct {
  int length;
  PetscBool transposed[3];
  Mat mat[3];    /* of each link, as last gathered */
  Mat sorted[3]; /* in parallel, the operands, or copies if their rows are not in order */
  Mat right;     /* in parallel, B^T or BC, which is formed first: only one factor can fetch rows */
  Mat *fetched;  /* one matrix, or none */
  IS fetched_rows, all_columns;

  HmLocalRows factor[3];
  hm_structure *partial[2]; /* partial[i] is the product of the links from i on */
  PetscInt *columns;        /* in parallel, the global number of each of their columns */
  double flops;
} HmChain;

/* The layouts that the product's rows and columns have. */
void HmChainGetLayouts(const Mat_Product *product, PetscLayout *rows, PetscLayout *columns);

/* Collective, and all on the host: finds each link's matrix among the AIJ `operands`, and fetches the rows of other
   ranks. It comes before each of the next two, with the same patterns every time. */
PetscErrorCode HmChainGather(MatProductType type, const Mat operands[3], HmChain *chain);
PetscErrorCode HmChainMultiplyPatterns(HmChain *chain);
/* `result` has room for the entries of partial[0]. */
PetscErrorCode HmChainMultiplyValues(HmChain *chain, PetscScalar *result);
PetscErrorCode HmChainDestroy(HmChain *chain);
