/* The sweeps of a smoother run here. For all else, and whenever the device cannot, the level becomes AIJ. */
#include "petsc/pc/level_sor.h"

#include "petsc/mat/vectors.h"
#include "petsc/pc/level_host.h"
#include "petsc/runtime/counters.h"
#include "petsc/vec/operands.h"

/* Collective. A level gets new values on all ranks together, so they agree on whether there is work to do. */
static PetscErrorCode Prepare(Mat A, HmLevel *level, hm_sor_settings settings, PetscBool *ready)
{
  hm_matrix *block = level->matrix.block[HM_DIAGONAL];
  hm_sor_state state = HM_SOR_READY;
  PetscFunctionBegin;
  *ready = PETSC_TRUE;
  if (hm_sor_is_prepared(level->sor, block, settings, &state)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmUseDevice());
  PetscCall(PetscLogEventBegin(HM_SetUp, 0, 0, 0, 0));
  int failed = hm_sor_prepare(&level->sor, block, settings, &state) != HM_OK || state != HM_SOR_READY;
  PetscCall(PetscLogEventEnd(HM_SetUp, 0, 0, 0, 0));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)A)));
  *ready = failed ? PETSC_FALSE : PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Sweep(const HmLevel *level, hm_sor_sweeps sweeps, Vec b, Vec x)
{
  const double entries = hm_structure_size(hm_matrix_structure(level->matrix.block[HM_DIAGONAL])).entries;
  HmOperands operands = {.operation = "MatSOR"};
  PetscScalar *in, *out;
  PetscFunctionBegin;
  PetscCall(HmVecAcquire(&operands, b, HM_READ, &in));
  PetscCall(HmVecAcquire(&operands, x, sweeps.zero_guess ? HM_WRITE : HM_READ_WRITE, &out));
  PetscCall(HmVecReleaseAfterKernel(&operands, hm_sor_relax(level->sor, sweeps, in, out),
                                    entries * (double)sweeps.count * (sweeps.forward + sweeps.backward)));
  HmCount(HM_COUNT_SOR);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* right = b less the other ranks' part of A x. Collective even with an `error`. */
static PetscErrorCode MoveRemotePart(HmLevel *level, Vec b, Vec x, Vec right, PetscErrorCode error)
{
  hm_matrix *const remote[2] = {NULL, level->matrix.block[HM_OFF_DIAGONAL]};
  HmOperands operands = {.operation = "MatSOR"};
  PetscScalar *in = NULL, *out = NULL;
  if (!error) error = VecCopy(b, right);
  if (!error) error = HmVecAcquire(&operands, x, HM_READ, &in);
  if (!error) error = HmVecAcquire(&operands, right, HM_READ_WRITE, &out);

  const hm_multiply m = {.x = in, .addend = out, .y = out, .subtract = true};
  return HmVecRelease(&operands, HmSplitMultiply(remote, &level->ghosts, PETSC_FALSE, &m, error));
}

static PetscErrorCode SweepInParallel(Mat A, HmLevel *level, hm_sor_sweeps sweeps, PetscInt its, Vec b, Vec x)
{
  PetscErrorCode error = sweeps.zero_guess ? Sweep(level, sweeps, b, x) : PETSC_SUCCESS;
  Vec right = NULL;
  PetscFunctionBegin;
  its -= sweeps.zero_guess;
  sweeps.zero_guess = false;
  if (its) PetscCall(HmMatCreateVecs(A, NULL, &right));

  for (PetscInt i = 0; i < its; i++) {
    error = MoveRemotePart(level, b, x, right, error);
    if (!error) error = Sweep(level, sweeps, right, x);
  }
  PetscCall(VecDestroy(&right));
  PetscFunctionReturn(error);
}

/* The unknowns of a node are relaxed together when AIJ would do so for its inodes. */
PetscErrorCode HmLevelSOR(Mat A, Vec b, PetscReal omega, MatSORType flag, PetscReal shift, PetscInt its,
                          PetscInt local_its, Vec x)
{
  const bool parallel = A->rmap->size > 1, by_nodes = omega == 1 && shift == 0 && A->rmap->bs > 1;
  const int sweep =
      (int)flag & (parallel ? SOR_LOCAL_SYMMETRIC_SWEEP : SOR_LOCAL_SYMMETRIC_SWEEP | SOR_SYMMETRIC_SWEEP);
  const bool plain = sweep && ((int)flag & ~SOR_ZERO_INITIAL_GUESS) == sweep && shift >= 0 && A->rmap->N == A->cmap->N;
  const hm_sor_settings settings = {{omega, shift}, by_nodes ? HM_LARGEST_NODE : 1};
  PetscBool ready = PETSC_FALSE;
  HmLevel *level;
  PetscFunctionBegin;
  PetscCall(HmMatGetLevel(A, &level));
  if (plain) PetscCall(Prepare(A, level, settings, &ready));
  if (!ready) {
    HmCall(hm_sor_destroy(&level->sor));
    PetscCall(HmLevelBecomeAIJ(A));
    PetscFunctionReturn(A->ops->sor(A, b, omega, flag, shift, its, local_its, x));
  }

  const hm_sor_sweeps sweeps = {sweep & (SOR_FORWARD_SWEEP | SOR_LOCAL_FORWARD_SWEEP),
                                sweep & (SOR_BACKWARD_SWEEP | SOR_LOCAL_BACKWARD_SWEEP), flag & SOR_ZERO_INITIAL_GUESS,
                                parallel ? local_its : (int64_t)its * (by_nodes ? 1 : local_its)};
  PetscCall(parallel ? SweepInParallel(A, level, sweeps, its, b, x) : Sweep(level, sweeps, b, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
