#include "petsc/mat/product_chain.h"

#include "petsc/mat/mirror.h"
#include "petsc/mat/sorted.h"
#include "sparse/product.h"

typedef struct {
  int operand; /* A, B or C */
  PetscBool transposed;
} Link;

typedef struct {
  int length;
  Link link[3];
} Shape;

static const Shape shapes[] = {
    [MATPRODUCT_AB] = {2, {{0, PETSC_FALSE}, {1, PETSC_FALSE}}},
    [MATPRODUCT_AtB] = {2, {{0, PETSC_TRUE}, {1, PETSC_FALSE}}},
    [MATPRODUCT_ABt] = {2, {{0, PETSC_FALSE}, {1, PETSC_TRUE}}},
    [MATPRODUCT_PtAP] = {3, {{1, PETSC_TRUE}, {0, PETSC_FALSE}, {1, PETSC_FALSE}}},
    [MATPRODUCT_RARt] = {3, {{1, PETSC_FALSE}, {0, PETSC_FALSE}, {1, PETSC_TRUE}}},
    [MATPRODUCT_ABC] = {3, {{0, PETSC_FALSE}, {1, PETSC_FALSE}, {2, PETSC_FALSE}}},
};

void HmChainGetLayouts(const Mat_Product *product, PetscLayout *rows, PetscLayout *columns)
{
  const Mat operands[3] = {product->A, product->B, product->C};
  const Shape *shape = shapes + product->type;
  const Link first = shape->link[0], last = shape->link[shape->length - 1];

  *rows = first.transposed ? operands[first.operand]->cmap : operands[first.operand]->rmap;
  *columns = last.transposed ? operands[last.operand]->rmap : operands[last.operand]->cmap;
}

PetscErrorCode HmChainDestroy(HmChain *chain)
{
  PetscFunctionBegin;
  if (chain->fetched) PetscCall(MatDestroySubMatrices(1, &chain->fetched));
  PetscCall(ISDestroy(&chain->fetched_rows));
  PetscCall(ISDestroy(&chain->all_columns));
  PetscCall(MatDestroy(&chain->right));
  for (int i = 0; i < 3; i++) PetscCall(MatDestroy(chain->sorted + i));
  PetscCall(PetscFree(chain->columns));

  for (int i = 0; i < 3; i++) HmCall(HmLocalRowsDestroy(chain->factor + i));
  for (int i = 0; i < 2; i++) HmCall(hm_structure_release(chain->partial + i));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Forms `right` for the parallel products that need it, and changes `type` to what is left to do. */
static PetscErrorCode FormRight(const Mat operands[3], HmChain *chain, MatProductType *type)
{
  const MatReuse reuse = chain->right ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX;
  PetscFunctionBegin;
  if (*type == MATPRODUCT_ABC) {
    if (chain->right) PetscCall(MatProductReplaceMats(operands[1], operands[2], NULL, chain->right));
    PetscCall(MatMatMult(operands[1], operands[2], reuse, PETSC_DEFAULT, &chain->right));
    *type = MATPRODUCT_AB;
  } else if (*type == MATPRODUCT_ABt || *type == MATPRODUCT_RARt) {
    if (chain->right) PetscCall(MatTransposeSetPrecursor(operands[1], chain->right)); /* B may have been replaced */
    PetscCall(MatTranspose(operands[1], reuse, &chain->right));
    *type = *type == MATPRODUCT_ABt ? MATPRODUCT_AB : MATPRODUCT_PtAP;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FetchRows(HmChain *chain)
{
  Mat last = chain->mat[chain->length - 1];
  HmBlocks blocks;
  PetscFunctionBegin;
  if (!chain->fetched) {
    PetscCall(HmMatGetBlocks(chain->mat[chain->length - 2], &blocks));
    PetscCall(ISCreateGeneral(PETSC_COMM_SELF, blocks.block[HM_OFF_DIAGONAL]->cmap->n, blocks.ghost_columns,
                              PETSC_COPY_VALUES, &chain->fetched_rows));
    PetscCall(ISCreateStride(PETSC_COMM_SELF, last->cmap->N, 0, 1, &chain->all_columns));
  }

  PetscCall(MatCreateSubMatrices(last, 1, &chain->fetched_rows, &chain->all_columns,
                                 chain->fetched ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &chain->fetched));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmChainGather(MatProductType type, const Mat operands[3], HmChain *chain)
{
  const PetscBool parallel = HmMatIsParallel(operands[0]);
  PetscFunctionBegin;
  for (int i = 0; parallel && i < 3 && operands[i]; i++) {
    PetscCall(MatDestroy(chain->sorted + i));
    PetscCall(HmMatGetSorted(operands[i], chain->sorted + i));
  }
  if (parallel) operands = chain->sorted;
  if (parallel) PetscCall(FormRight(operands, chain, &type));

  const Shape *shape = shapes + type;
  chain->length = shape->length;
  for (int i = 0; i < shape->length; i++) {
    const Link link = shape->link[i];
    chain->mat[i] = link.operand == 1 && chain->right ? chain->right : operands[link.operand];
    chain->transposed[i] = link.transposed;
  }

  if (parallel && !chain->transposed[chain->length - 2]) PetscCall(FetchRows(chain));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Mat Fetched(const HmChain *chain) { return chain->fetched ? chain->fetched[0] : NULL; }

PetscErrorCode HmChainMultiplyPatterns(HmChain *chain)
{
  const int last = chain->length - 1;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  if (HmMatIsParallel(chain->mat[last]))
    PetscCall(HmLocalRowsCreateStacked(chain->mat[last], Fetched(chain), chain->factor + last, &chain->columns));
  else PetscCall(HmLocalRowsCreate(chain->mat[last], chain->transposed[last], chain->factor + last));

  hm_csr right = chain->factor[last].csr;
  for (int i = last - 1; i >= 0; i--) {
    hm_csr product;
    int64_t terms;
    PetscCall(HmLocalRowsCreate(chain->mat[i], chain->transposed[i], chain->factor + i));
    HmCall(hm_product_pattern(&chain->factor[i].csr, &right, &product, &terms));
    HmCall(hm_structure_from_device(&product, chain->partial + i));
    HmCall(hm_structure_csr(chain->partial[i], &right));
    chain->flops += 2.0 * (double)terms;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmChainMultiplyValues(HmChain *chain, PetscScalar *result)
{
  const int last = chain->length - 1;
  HM_ARENA(arena);
  PetscFunctionBegin;
  PetscCall(HmLocalRowsLoad(chain->factor + last, chain->mat[last], Fetched(chain), &arena));

  hm_csr right = chain->factor[last].csr;
  hm_product_form form = {1, 1, 1, chain->factor[last].repeats};
  for (int i = last - 1; i >= 0; i--) {
    hm_csr product;
    PetscCall(HmLocalRowsLoad(chain->factor + i, chain->mat[i], NULL, &arena));
    HmCall(hm_structure_csr(chain->partial[i], &product));
    product.value = result;
    if (i) HmCall(HM_TEMPORARY(&arena, product.entries, &product.value));

    HmCall(hm_product_values(&chain->factor[i].csr, &right, &product, form));
    right = product;
    form.repeats = false;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
