#include "petsc/pc/eigenvalues.h"

#include "amg/fields.h"
#include "petsc/vec/operands.h"

#include <petsc/private/pcimpl.h>

enum { STEPS = 10, VECTORS = STEPS + 7 /* GMRES's basis and work vectors, b, x and the diagonal */ };

static PetscErrorCode FillWithNoise(Vec v)
{
  HmOperands operands = {.operation = "VecSet"};
  PetscScalar *out;
  PetscFunctionBegin;
  PetscCall(HmVecAcquire(&operands, v, HM_WRITE, &out));
  PetscCall(HmVecReleaseAfterKernel(&operands, hm_amg_noise((int32_t)v->map->n, v->map->rstart, out), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmCreateNoise(Mat A, Vec *noise)
{
  PetscFunctionBegin;
  PetscCall(MatCreateVecs(A, NULL, noise));
  const PetscErrorCode error = HmShareError(PetscObjectComm((PetscObject)A), FillWithNoise(*noise));
  if (error) PetscCall(VecDestroy(noise));
  PetscFunctionReturn(error);
}

/* The vectors stay in the pool. The pattern goes up first, for good, or the layout would take a copy of its own. */
static hm_status Prepare(const hm_parallel_matrix *a)
{
  const int32_t rows = hm_structure_size(hm_matrix_structure(a->block[0])).rows;
  hm_scalar *vector[VECTORS] = {NULL};
  hm_status status = HM_OK;
  hm_mailbox reductions;
  hm_csr pattern;
  for (int b = 0; b < 2 && a->block[b]; b++) {
    HM_TRY(hm_structure_csr(hm_matrix_structure(a->block[b]), &pattern));
    HM_TRY(hm_matrix_prepare(a->block[b], false));
  }

  for (int v = 0; v < VECTORS && status == HM_OK; v++) status = HM_NEW(rows, vector + v);
  if (status == HM_OK) status = hm_mailbox_open(1, &reductions);
  for (int v = 0; v < VECTORS; v++) status = hm_first_failure(status, hm_free(vector + v));
  return status;
}

hm_status HmPrepareEstimate(HmRanks *ranks, const hm_parallel_matrix *a)
{
  return HmRanksShareStatus(ranks, Prepare(a));
}

static PetscErrorCode Estimate(PC pc, Mat A, KSP solver, Vec b, Vec x, PetscReal *least, PetscReal *largest)
{
  const char *prefix;
  PC jacobi;
  PetscFunctionBegin;
  PetscCall(PCGetOptionsPrefix(pc, &prefix));
  PetscCall(KSPSetOptionsPrefix(solver, prefix));
  PetscCall(KSPAppendOptionsPrefix(solver, "pc_gamg_esteig_"));
  PetscCall(KSPSetOperators(solver, A, A));
  PetscCall(KSPGetPC(solver, &jacobi));
  PetscCall(PCSetType(jacobi, PCJACOBI));

  PetscCall(KSPSetType(solver, A->spd == PETSC_BOOL3_TRUE ? KSPCG : KSPGMRES));
  PetscCall(KSPSetNormType(solver, KSP_NORM_NONE));
  PetscCall(KSPSetTolerances(solver, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT, STEPS));
  PetscCall(KSPSetErrorIfNotConverged(solver, pc->erroriffailure));
  PetscCall(KSPSetFromOptions(solver));
  PetscCall(KSPSetComputeSingularValues(solver, PETSC_TRUE));

  PetscCall(KSPSolve(solver, b, x));
  PetscCall(KSPCheckSolve(solver, pc, x));
  PetscCall(KSPComputeExtremeSingularValues(solver, largest, least));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmEstimateEigenvalues(PC pc, Mat A, PetscReal *least, PetscReal *largest)
{
  KSP solver;
  Vec b, x;
  PetscFunctionBegin;
  PetscCall(HmCreateNoise(A, &b));
  PetscCall(VecDuplicate(b, &x));
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)A), &solver));
  const PetscErrorCode error = Estimate(pc, A, solver, b, x, least, largest);

  PetscCall(KSPDestroy(&solver));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscFunctionReturn(error);
}
