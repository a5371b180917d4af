/* Sparse times sparse. Every kind is a chain of two or three factors, multiplied from the right. In parallel the last
   factor gets the rows of other ranks that the one before it needs, and the result is summed into C by COO assembly. */
#include "host/workers.h"
#include "petsc/mat/coo.h"
#include "petsc/mat/operand.h"
#include "petsc/mat/product.h"
#include "sparse/spgemm.h"

typedef struct {
  int operand; /* A, B or C */
  PetscBool transposed;
} Link;

typedef struct {
  int length;
  Link link[3];
} Chain;

static const Chain chains[] = {
    [MATPRODUCT_AB] = {2, {{0, PETSC_FALSE}, {1, PETSC_FALSE}}},
    [MATPRODUCT_AtB] = {2, {{0, PETSC_TRUE}, {1, PETSC_FALSE}}},
    [MATPRODUCT_ABt] = {2, {{0, PETSC_FALSE}, {1, PETSC_TRUE}}},
    [MATPRODUCT_PtAP] = {3, {{1, PETSC_TRUE}, {0, PETSC_FALSE}, {1, PETSC_FALSE}}},
    [MATPRODUCT_RARt] = {3, {{1, PETSC_FALSE}, {0, PETSC_FALSE}, {1, PETSC_TRUE}}},
    [MATPRODUCT_ABC] = {3, {{0, PETSC_FALSE}, {1, PETSC_FALSE}, {2, PETSC_FALSE}}},
};

typedef struct {
  Chain chain;
  Mat mat[3];   /* of each link, during a symbolic or numeric phase */
  Mat right;    /* in parallel, B^T or BC, which is formed first: only one factor can fetch rows */
  Mat *fetched; /* one matrix, or none */
  IS fetched_rows, all_columns;
  HmOperand factor[3];
  hm_csr partial[2]; /* partial[i] is the product of the links from i on */
  double flops;
  HmCOO coo;
  HmScratch scratch;
} Plan;

static PetscErrorCode DestroyPlan(Plan *plan)
{
  PetscFunctionBegin;
  for (int i = 0; i < 3; i++) HmCall(HmOperandDestroy(plan->factor + i));
  for (int i = 0; i < 2; i++) HmCall(HM_RELEASE_ALL(&plan->partial[i].start, &plan->partial[i].column));
  if (plan->fetched) PetscCall(MatDestroySubMatrices(1, &plan->fetched));
  PetscCall(ISDestroy(&plan->fetched_rows));
  PetscCall(ISDestroy(&plan->all_columns));
  PetscCall(MatDestroy(&plan->right));
  PetscCall(HmCOODestroy(&plan->coo));
  PetscCall(PetscFree(plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyProductData(void *argument) { return DestroyPlan(HmProductDataOf(argument)); }
static Mat Fetched(const Plan *plan, int link)
{
  return plan->fetched && link == plan->chain.length - 1 ? plan->fetched[0] : NULL;
}
static const hm_csr *RightOf(const Plan *plan, int link)
{
  return link == plan->chain.length - 2 ? &plan->factor[link + 1].csr : plan->partial + link + 1;
}

/* Collective, and all on the host: finds each link's matrix, and fetches the rows of other ranks. */
static PetscErrorCode Gather(Mat C, Plan *plan)
{
  const Mat_Product *product = C->product;
  Mat operands[3] = {product->A, product->B, product->C}, block[2];
  const PetscBool parallel = HmMatIsParallel(product->A);
  const PetscInt *ghost_columns;
  PetscFunctionBegin;
  plan->chain = chains[product->type];
  for (int i = 0; i < 3 && operands[i]; i++)
    PetscCall(HmMaijExpanded(operands[i], HmProductModel(product), operands + i));
  if (parallel && product->type == MATPRODUCT_ABC) {
    if (plan->right) PetscCall(MatProductReplaceMats(operands[1], operands[2], NULL, plan->right));
    PetscCall(MatMatMult(operands[1], operands[2], plan->right ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, PETSC_DEFAULT,
                         &plan->right));
    operands[1] = plan->right;
    plan->chain = chains[MATPRODUCT_AB];
  }
  const int last = plan->chain.length - 1;
  if (parallel && plan->chain.link[last].transposed) {
    if (plan->right) PetscCall(MatTransposeSetPrecursor(operands[1], plan->right)); /* B may have been replaced */
    PetscCall(MatTranspose(operands[1], plan->right ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &plan->right));
    operands[1] = plan->right;
    plan->chain = chains[product->type == MATPRODUCT_ABt ? MATPRODUCT_AB : MATPRODUCT_PtAP];
  }
  for (int i = 0; i <= last; i++) plan->mat[i] = operands[plan->chain.link[i].operand];
  if (!parallel || plan->chain.link[last - 1].transposed) PetscFunctionReturn(PETSC_SUCCESS);
  if (!plan->fetched) {
    PetscCall(HmMatNotice(plan->mat[last - 1], block, &ghost_columns));
    PetscCall(ISCreateGeneral(PETSC_COMM_SELF, block[HM_OFF_DIAGONAL]->cmap->n, ghost_columns, PETSC_COPY_VALUES,
                              &plan->fetched_rows));
    PetscCall(ISCreateStride(PETSC_COMM_SELF, plan->mat[last]->cmap->N, 0, 1, &plan->all_columns));
  }
  PetscCall(MatCreateSubMatrices(plan->mat[last], 1, &plan->fetched_rows, &plan->all_columns,
                                 plan->fetched ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, &plan->fetched));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyValues(PETSC_UNUSED Mat C, void *context)
{
  Plan *plan = context;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  for (int i = plan->chain.length - 1; i >= 0; i--) {
    PetscCall(HmOperandLoad(plan->factor + i, plan->mat[i], Fetched(plan, i), &plan->scratch));
    if (i == plan->chain.length - 1) continue;
    if (i || HmMatIsParallel(C))
      HmCall(HmScratchNew(&plan->scratch, plan->partial[i].entries, &plan->partial[i].value));
    else PetscCall(HmValues(C, HM_WRITE, &plan->scratch, &plan->partial[i].value));
    HmCall(hm_spgemm_values(&plan->factor[i].csr, RightOf(plan, i), plan->partial + i));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ComputeValues(Mat C, Plan *plan)
{
  hm_pattern pattern;
  PetscBool fits;
  PetscFunctionBegin;
  if (!HmMatIsParallel(C)) {
    PetscCall(HmHostPattern(C, &pattern));
    PetscCheck(hm_entries(&pattern) == plan->partial[0].entries, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
               "The pattern of the product has changed since its symbolic phase");
  }
  PetscCall(HmProductTry(C, MultiplyValues, plan, &fits));
  if (!fits) PetscFunctionReturn(HmProductNumericOnHost(C));
  if (HmMatIsParallel(C))
    PetscCall(HmCOOSetValues(C, &plan->coo, plan->partial[0].value, INSERT_VALUES, PETSC_SUCCESS));
  else PetscCall(HmValuesWritten(C, plan->partial[0].value));
  if (HmMatIsParallel(C)) PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  if (HmMatIsParallel(C)) PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  PetscCall(HmMatNotice(C, NULL, NULL));
  PetscCall(HmMatSettle(C, 1));
  HmCount(HM_COUNT_PRODUCT);
  PetscCall(HmOperationDone(plan->flops));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Numeric(Mat C)
{
  Plan *plan = C->product->data;
  PetscFunctionBegin;
  PetscCheck(plan, PetscObjectComm((PetscObject)C), PETSC_ERR_ARG_WRONGSTATE, "Call MatProductSymbolic() first");
  if (!HmMatIsOurs(C) || !HmProductModel(C->product)) PetscFunctionReturn(HmProductNumericOnHost(C));
  PetscCall(Gather(C, plan));
  PetscCall(HmScratchFree(&plan->scratch, ComputeValues(C, plan)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  Plan *plan;
  hm_derived_pattern result; /* in parallel */
  PetscInt *columns;         /* in parallel, the global number of each of the result's columns */
} Symbolic;

static PetscErrorCode MultiplyPatterns(PETSC_UNUSED Mat C, void *context)
{
  Symbolic *symbolic = context;
  Plan *plan = symbolic->plan;
  const int last = plan->chain.length - 1;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  for (int i = last; i >= 0; i--) {
    int64_t terms;
    if (i == last && HmMatIsParallel(plan->mat[i]))
      PetscCall(HmOperandRight(plan->mat[i], Fetched(plan, i), plan->factor + i, &symbolic->columns));
    else PetscCall(HmOperandLeft(plan->mat[i], plan->chain.link[i].transposed, plan->factor + i));
    if (i == last) continue;
    HmCall(hm_csr_product_pattern(&plan->factor[i].csr, RightOf(plan, i), plan->partial + i));
    HmCall(hm_spgemm_count_terms(&plan->factor[i].csr, RightOf(plan, i), &terms));
    plan->flops += 2.0 * (double)terms;
  }
  if (HmMatIsParallel(plan->mat[0])) HmCall(hm_csr_download(plan->partial, &symbolic->result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Preallocate(Mat C, const hm_csr *c)
{
  PetscInt *lengths;
  PetscFunctionBegin;
  PetscCall(PetscMalloc1(c->rows + 1, &lengths));
  PetscErrorCode error = HmError(hm_download_indices((hm_index *)lengths, c->start, (size_t)c->rows + 1));
  for (PetscInt i = 0; !error && i < c->rows; i++) lengths[i] = lengths[i + 1] - lengths[i];
  if (!error) error = MatSeqAIJSetPreallocation(C, 0, lengths);
  PetscCall(PetscFree(lengths));
  PetscFunctionReturn(error);
}

/* The columns go straight into the array that AIJ has allocated for them. */
static PetscErrorCode FillSequential(Mat C, const hm_csr *c)
{
  const size_t entries = (size_t)c->entries;
  PetscScalar *values;
  hm_pattern room;
  PetscFunctionBegin;
  PetscCall(Preallocate(C, c));
  PetscCall(HmHostPattern(C, &room));
  hm_index *columns = (hm_index *)room.column;
  hm_prefer_large_pages(columns, entries * sizeof *columns);
  HmCall(hm_download_indices(columns, c->column, entries));
  if (entries) PetscCall(MatSeqAIJSetColumnIndices(C, (PetscInt *)columns)); /* which marks the rows as full */
  PetscCall(MatSeqAIJGetArray(C, &values));
  hm_prefer_large_pages(values, entries * sizeof *values);
  if (values) hm_host_zero(values, entries * sizeof *values);
  PetscCall(MatSeqAIJRestoreArray(C, &values));
  PetscCall(MatAssemblyBegin(C, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(C, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FillParallel(Mat C, const Symbolic *symbolic)
{
  const hm_pattern *c = &symbolic->result.pattern;
  const PetscInt *ghost_columns;
  PetscInt *rows, *columns;
  PetscFunctionBegin;
  PetscCall(HmMatNotice(symbolic->plan->mat[0], NULL, &ghost_columns));
  PetscCall(PetscLayoutSetUp(C->rmap));
  PetscCall(PetscMalloc2(hm_entries(c), &rows, hm_entries(c), &columns));
  for (PetscInt i = 0; i < c->rows; i++) {
    for (PetscInt p = c->start[i]; p < c->start[i + 1]; p++) {
      rows[p] = i < C->rmap->n ? C->rmap->rstart + i : ghost_columns[i - C->rmap->n];
      columns[p] = symbolic->columns[c->column[p]];
    }
  }
  PetscCall(HmCOOCreate(C, hm_entries(c), rows, columns, &symbolic->plan->coo));
  PetscCall(PetscFree2(rows, columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateResult(Mat C, const Symbolic *symbolic)
{
  const Mat_Product *product = C->product;
  const Mat operands[3] = {product->A, product->B, product->C};
  const Chain *chain = chains + product->type;
  const Link first = chain->link[0], last = chain->link[chain->length - 1];
  PetscLayout rows = first.transposed ? operands[first.operand]->cmap : operands[first.operand]->rmap;
  PetscLayout columns = last.transposed ? operands[last.operand]->rmap : operands[last.operand]->cmap;
  HmSettings *settings;
  PetscFunctionBegin;
  PetscCall(MatSetSizes(C, rows->n, columns->n, rows->N, columns->N));
  if (rows->bs > 1 || columns->bs > 1) PetscCall(MatSetBlockSizes(C, PetscAbs(rows->bs), PetscAbs(columns->bs)));
  if (!HmMatIsOurs(C) || HmMatIsParallel(C) != HmMatIsParallel(product->A))
    PetscCall(MatSetType(C, HmMatIsParallel(product->A) ? MATMPIAIJ : MATSEQAIJ));
  PetscCall(HmMatAdoptLike(C, HmProductModel(product)));
  PetscCall(HmSettingsOf(C, &settings));
  settings->ignores_remote = PETSC_FALSE;
  PetscCall(HmMatIsParallel(C) ? FillParallel(C, symbolic) : FillSequential(C, symbolic->plan->partial));
  PetscCall(MatSetOption(C, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE)); /* as in PETSc's own results */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SymbolicOnHost(Mat C)
{
  Mat model = HmProductModel(C->product);
  PetscFunctionBegin;
  PetscCall(HmProductUseHost(C));
  PetscCall(HmProductSymbolicOnHost(C, PETSC_TRUE));
  if (HmMatIsPlain(C)) PetscCall(HmMatAdoptLike(C, model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSparseProductSymbolic(Mat C)
{
  Symbolic symbolic = {0};
  PetscBool fits = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(PetscNew(&symbolic.plan));
  PetscErrorCode error = Gather(C, symbolic.plan);
  if (!error) error = HmProductTry(C, MultiplyPatterns, &symbolic, &fits);
  if (!error && fits) error = CreateResult(C, &symbolic);
  C->ops->productsymbolic = HmSparseProductSymbolic; /* setting the type cleared it, and a retry needs it */
  hm_derived_free(&symbolic.result);
  PetscCall(PetscFree(symbolic.columns));
  if (error || !fits) {
    PetscCall(DestroyPlan(symbolic.plan));
    PetscCall(error);
    HmFallback("MatProduct", 0, "it does not fit on the device; use more GPUs");
    PetscFunctionReturn(SymbolicOnHost(C));
  }
  C->product->data = symbolic.plan;
  C->product->destroy = DestroyProductData;
  C->ops->productnumeric = Numeric;
  HmCount(HM_COUNT_PRODUCT_SYMBOLIC);
  PetscFunctionReturn(PETSC_SUCCESS);
}
