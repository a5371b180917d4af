#include "petsc/mat/product_sparse.h"

#include "petsc/mat/adopt.h"
#include "petsc/mat/attempt.h"
#include "petsc/mat/convert.h"
#include "petsc/mat/coo.h"
#include "petsc/mat/maij.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/product_chain.h"
#include "petsc/mat/product_host.h"
#include "petsc/mat/settings.h"
#include "petsc/runtime/counters.h"

typedef struct {
  HmChain chain;
  HmCOO coo;                     /* in parallel: from the chain's terms into the result */
  uint64_t fingerprint;          /* of the operands that the chain was made for */
  PetscObjectState nonzerostate; /* of the result */
  Mat stand_in;                  /* the product of operands with other patterns */
  uint64_t stand_in_fingerprint;
} Plan;

typedef struct {
  Mat mat[3]; /* with a MAIJ matrix expanded */
  uint64_t fingerprint;
} Operands;

static PetscErrorCode DestroyPlan(Plan *plan)
{
  PetscFunctionBegin;
  PetscCall(MatDestroy(&plan->stand_in));
  PetscCall(HmChainDestroy(&plan->chain));
  PetscCall(HmCOODestroy(&plan->coo));
  PetscCall(PetscFree(plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyProductData(void *argument) { return DestroyPlan(HmProductDataOf(argument)); }

/* Collective. The fingerprint covers the rows of all ranks, so that they take the same decisions. */
static PetscErrorCode GetOperands(Mat C, Operands *operands)
{
  const Mat_Product *product = C->product;
  PetscErrorCode error = PETSC_SUCCESS;
  uint64_t sums[2] = {0, 0}, own = 0;
  PetscFunctionBegin;
  *operands = (Operands){.mat = {product->A, product->B, product->type == MATPRODUCT_ABC ? product->C : NULL}};
  for (int i = 0; i < 3 && operands->mat[i]; i++) {
    PetscCall(HmMaijGetExpansion(operands->mat[i], HmProductModel(product), operands->mat + i));
    if (!error) error = HmMatGetFingerprint(operands->mat[i], &own);
    sums[0] += HmFingerprintTerm(3 * (uint64_t)PetscGlobalRank + (uint64_t)i, own);
  }

  sums[1] = error != PETSC_SUCCESS;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_UINT64_T, MPI_SUM, PetscObjectComm((PetscObject)C)));
  if (sums[1]) PetscFunctionReturn(error ? error : HmOtherRankFailed());
  operands->fingerprint = sums[0];
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  Plan *plan;
  hm_arena *arena;
  PetscScalar *values; /* the result's own, or in parallel the terms */
} Numeric;

static PetscErrorCode MultiplyValues(Mat C, void *context)
{
  Numeric *numeric = context;
  HmChain *chain = &numeric->plan->chain;
  PetscFunctionBegin;
  PetscCall(HmUseDevice());
  if (HmMatIsParallel(C)) HmCall(HM_TEMPORARY(numeric->arena, numeric->plan->coo.count, &numeric->values));
  else PetscCall(HmMatBeginWrite(C, HM_WRITE, &numeric->values));

  const PetscErrorCode error = HmChainMultiplyValues(chain, numeric->values);
  PetscFunctionReturn(HmMatIsParallel(C) ? error : HmMatEndWrite(C, error));
}

static PetscErrorCode ComputeValues(Mat C, Plan *plan)
{
  HM_ARENA(arena);
  Numeric numeric = {plan, &arena, NULL};
  PetscBool fits;
  PetscFunctionBegin;
  PetscCall(HmAttemptOnDevice(C, MultiplyValues, &numeric, &fits));
  if (!fits) PetscFunctionReturn(HmProductNumericOnHost(C));

  if (HmMatIsParallel(C)) PetscCall(HmCOOSetValues(C, &plan->coo, numeric.values, INSERT_VALUES, PETSC_SUCCESS));
  PetscCall(HmMatAssembleUnchanged(C));
  PetscCall(HmMatDetectChanges(C, NULL));
  PetscCall(HmMatMarkCurrent(C, 1));

  HmCount(HM_COUNT_PRODUCT);
  PetscCall(HmOperationDone(plan->chain.flops));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's own products can be reused after an operand has lost entries, as by MatZeroRows(). The kernels need the
   patterns of their plan, so a second product is formed, and copied into the result. */
static PetscErrorCode ComputeByStandIn(Mat C, Plan *plan, uint64_t fingerprint)
{
  const Mat_Product *product = C->product;
  PetscFunctionBegin;
  if (plan->stand_in && plan->stand_in_fingerprint == fingerprint) {
    PetscCall(MatProductReplaceMats(product->A, product->B, product->C, plan->stand_in));
  } else {
    PetscCall(MatDestroy(&plan->stand_in));
    plan->stand_in_fingerprint = ~fingerprint;
    PetscCall(MatProductCreate(product->A, product->B, product->C, &plan->stand_in));
    PetscCall(MatProductSetType(plan->stand_in, product->type));
    PetscCall(MatProductSetFromOptions(plan->stand_in));
    PetscCall(MatProductSymbolic(plan->stand_in));
    plan->stand_in_fingerprint = fingerprint;
  }

  PetscCall(MatProductNumeric(plan->stand_in));
  PetscCall(HmMatCopyEntries(plan->stand_in, C));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective. */
static PetscErrorCode KeepsItsPattern(Mat C, const Plan *plan, int *keeps)
{
  PetscFunctionBegin;
  *keeps = C->nonzerostate == plan->nonzerostate;
  if (HmMatIsParallel(C)) *keeps &= (int)HmCOOFits(C, &plan->coo);
  else *keeps &= HmHostEntries(C) == hm_structure_size(plan->chain.partial[0]).entries;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, keeps, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)C)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ProductNumeric(Mat C)
{
  Plan *plan = C->product->data;
  Operands operands;
  int keeps;
  PetscFunctionBegin;
  PetscCheck(plan, PetscObjectComm((PetscObject)C), PETSC_ERR_ARG_WRONGSTATE, "Call MatProductSymbolic() first");
  if (!HmMatIsOurs(C) || !HmProductModel(C->product)) PetscFunctionReturn(HmProductNumericOnHost(C));

  PetscCall(GetOperands(C, &operands));
  PetscCall(KeepsItsPattern(C, plan, &keeps));
  if (!keeps || operands.fingerprint != plan->fingerprint)
    PetscFunctionReturn(ComputeByStandIn(C, plan, operands.fingerprint));

  PetscCall(HmChainGather(C->product->type, operands.mat, &plan->chain));
  PetscCall(ComputeValues(C, plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  Plan *plan;
  hm_derived_pattern terms; /* in parallel */
} Symbolic;

static PetscErrorCode MultiplyPatterns(Mat C, void *context)
{
  Symbolic *symbolic = context;
  hm_csr terms;
  PetscFunctionBegin;
  PetscCall(HmChainMultiplyPatterns(&symbolic->plan->chain));
  if (!HmMatIsParallel(C->product->A)) PetscFunctionReturn(PETSC_SUCCESS);

  HmCall(hm_structure_csr(symbolic->plan->chain.partial[0], &terms));
  HmCall(hm_csr_download(&terms, &symbolic->terms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The result keeps the structure that was born on the device. */
static PetscErrorCode FillSequential(Mat C, hm_structure *structure)
{
  hm_matrix *matrix;
  hm_format format;
  PetscFunctionBegin;
  PetscCall(HmSettingsGetFormat(C, HM_DIAGONAL, &format));
  HmCall(hm_matrix_create(structure, &format, &matrix));

  const PetscErrorCode error = HmMatSetMirror(C, matrix);
  HmCall(hm_matrix_release(&matrix));
  PetscFunctionReturn(error);
}

/* The rows of the terms are the first link's: a rank's own, and after them those of its ghosts. */
static PetscErrorCode FillParallel(Mat C, const hm_pattern *terms, Plan *plan)
{
  PetscInt *rows, *columns;
  HmBlocks first;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(plan->chain.mat[0], &first));
  PetscCall(PetscLayoutSetUp(C->rmap));
  PetscCall(PetscMalloc2(hm_entries(terms), &rows, hm_entries(terms), &columns));

  for (PetscInt i = 0; i < terms->rows; i++) {
    for (PetscInt p = terms->start[i]; p < terms->start[i + 1]; p++) {
      rows[p] = i < C->rmap->n ? C->rmap->rstart + i : first.ghost_columns[i - C->rmap->n];
      columns[p] = plan->chain.columns[terms->column[p]];
    }
  }
  PetscCall(PetscFree(plan->chain.columns));

  PetscCall(MatSetOption(C, MAT_IGNORE_OFF_PROC_ENTRIES, PETSC_FALSE));
  const PetscErrorCode error = HmCOOCreate(C, hm_entries(terms), rows, columns, &plan->coo);
  PetscCall(PetscFree2(rows, columns));
  PetscFunctionReturn(error);
}

static PetscErrorCode CreateResult(Mat C, const Symbolic *symbolic)
{
  const PetscBool parallel = HmMatIsParallel(C->product->A);
  PetscLayout rows, columns;
  PetscFunctionBegin;
  HmChainGetLayouts(C->product, &rows, &columns);
  PetscCall(MatSetSizes(C, rows->n, columns->n, rows->N, columns->N));
  if (rows->bs > 1 || columns->bs > 1) PetscCall(MatSetBlockSizes(C, PetscAbs(rows->bs), PetscAbs(columns->bs)));
  if (!HmMatIsOurs(C) || HmMatIsParallel(C) != parallel) PetscCall(MatSetType(C, HmMatParentType(parallel)));
  PetscCall(HmMatAdoptLike(C, HmProductModel(C->product)));

  if (parallel) PetscCall(FillParallel(C, &symbolic->terms.pattern, symbolic->plan));
  else PetscCall(FillSequential(C, symbolic->plan->chain.partial[0]));
  PetscCall(MatSetOption(C, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE)); /* as in PETSc's own results */
  symbolic->plan->nonzerostate = C->nonzerostate;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlanOnDevice(Mat C, Symbolic *symbolic, PetscBool *fits)
{
  Operands operands;
  PetscFunctionBegin;
  PetscCall(GetOperands(C, &operands));
  symbolic->plan->fingerprint = operands.fingerprint;

  PetscCall(HmChainGather(C->product->type, operands.mat, &symbolic->plan->chain));
  PetscCall(HmAttemptOnDevice(C, MultiplyPatterns, symbolic, fits));
  if (*fits) PetscCall(CreateResult(C, symbolic));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSparseProductSymbolic(Mat C)
{
  Symbolic symbolic = {0};
  PetscBool fits = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(PetscNew(&symbolic.plan));
  const PetscErrorCode error = PlanOnDevice(C, &symbolic, &fits);
  C->ops->productsymbolic = HmSparseProductSymbolic; /* setting the type cleared it, and a retry needs it */
  hm_derived_free(&symbolic.terms);

  if (error || !fits) {
    PetscCall(DestroyPlan(symbolic.plan));
    PetscCall(error);
    HmFallback("MatProduct", 0, "it does not fit on the device; use more GPUs");
    PetscCall(HmProductChooseHost(C));
    PetscFunctionReturn(HmProductSymbolicOnHost(C, PETSC_TRUE));
  }

  C->product->data = symbolic.plan;
  C->product->destroy = DestroyProductData;
  C->ops->productnumeric = ProductNumeric;
  HmCount(HM_COUNT_PRODUCT_SYMBOLIC);
  PetscFunctionReturn(PETSC_SUCCESS);
}
