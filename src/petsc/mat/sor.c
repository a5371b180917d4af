/* SOR gives what AIJ gives, oddities included. Whatever AIJ would refuse or flag is left to it. */
#include "petsc/mat/sor.h"

#include "petsc/mat/device_matrix.h"
#include "petsc/mat/host_csr.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/multiply.h"
#include "petsc/mat/parent.h"
#include "petsc/mat/vectors.h"
#include "petsc/vec/vec.h"

enum {
  FORWARD = SOR_FORWARD_SWEEP | SOR_LOCAL_FORWARD_SWEEP,
  BACKWARD = SOR_BACKWARD_SWEEP | SOR_LOCAL_BACKWARD_SWEEP
};

/* The op that AIJ gives a matrix with inodes. It reads blocks that only AIJ's own SOR makes. */
static PetscErrorCode (*multiply_inode_blocks)(Mat, Vec, Vec);

/* AIJ stops using its inodes at once, but goes on reporting them until the next assembly. */
static PetscErrorCode SetOption(Mat block, MatOption option, PetscBool value)
{
  HmMatState *state;
  PetscFunctionBegin;
  PetscCall(HmMatParent(block)->ops.setoption(block, option, value));
  PetscCall(HmMatGetState(block, &state));
  if (option == MAT_USE_INODES) state->refuses_inodes = value ? PETSC_FALSE : PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* AIJ relaxes whole inodes if omega is one and there is no shift. With that omega it ignores a negative shift. */
static PetscErrorCode ChooseSettings(Mat block, PetscReal omega, PetscReal shift, hm_sor_settings *settings)
{
  PetscInt nodes = 0, *sizes = NULL, limit = 1;
  HmMatState *state;
  PetscFunctionBegin;
  PetscCall(HmMatGetState(block, &state));
  if (omega == 1 && shift == 0 && !state->refuses_inodes)
    PetscCall(MatInodeGetInodeSizes(block, &nodes, &sizes, &limit));
  settings->node_limit = nodes && sizes ? (int)PetscMin(limit, HM_LARGEST_NODE) : 1;
  settings->relaxation = (hm_relaxation){omega, omega == 1 ? PetscMax(shift, 0) : shift};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `sor` becomes NULL where the host must do the work. */
static PetscErrorCode Prepare(Mat block, hm_sor_settings settings, const hm_sor **sor)
{
  hm_sor_state outcome = HM_SOR_READY;
  hm_matrix *mirror;
  PetscScalar *values;
  PetscFunctionBegin;
  *sor = NULL;
  if (!HmMatIsOurs(block) || HmIsBoundToCPU(block)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HmMatGetMirror(block, &mirror));
  HmMatState *state = block->spptr;

  if (!hm_sor_is_prepared(state->sor, mirror, settings, &outcome)) {
    if (!hm_matrix_is_on_device(mirror)) PetscCall(HmMatrixAcquireValues(mirror, HM_READ, PETSC_FALSE, &values));
    PetscCall(PetscLogEventBegin(HM_SetUp, 0, 0, 0, 0));
    const hm_status status = hm_sor_prepare(&state->sor, mirror, settings, &outcome);
    PetscCall(PetscLogEventEnd(HM_SetUp, 0, 0, 0, 0));
    if (status == HM_ERROR_DEVICE_MEMORY || status == HM_ERROR_TOO_LARGE) {
      HmFallback("MatSOR", 0, "its two triangles do not fit on the device; use more GPUs, or Jacobi");
      PetscFunctionReturn(PETSC_SUCCESS);
    }
    HmCall(status);
  }

  if (outcome == HM_SOR_READY) *sor = state->sor;
  else if (outcome == HM_SOR_SINGULAR) HmFallback("MatSOR", 0, "a pivot is zero, so PETSc's own SOR dealt with it");
  else HmFallback("MatSOR", 0, "a row is not sorted, or has no diagonal entry");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultiplyDiagonalOnDevice(const hm_sor *sor, Vec x, Vec y)
{
  HmOperands operands = {.operation = "MatSOR"};
  PetscScalar *in, *out;
  PetscFunctionBegin;
  PetscCall(HmVecAcquire(&operands, x, HM_READ, &in));
  PetscCall(HmVecAcquire(&operands, y, HM_WRITE, &out));
  PetscCall(HmVecReleaseAfterKernel(&operands, hm_sor_multiply_diagonal(sor, 1, in, NULL, out), 2.0 * x->map->n));
  PetscCall(PetscObjectStateIncrease((PetscObject)y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultDiagonalBlock(Mat block, Vec x, Vec y)
{
  hm_sor_settings settings;
  const hm_sor *sor = NULL;
  PetscFunctionBegin;
  if (HmMatIsOurs(block)) {
    PetscCall(ChooseSettings(block, 1, 0, &settings));
    PetscCall(Prepare(block, settings, &sor));
  }
  PetscCall(sor ? MultiplyDiagonalOnDevice(sor, x, y) : multiply_inode_blocks(block, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each assembly with a new pattern puts AIJ's op back. */
static void TakeOverDiagonalBlocks(Mat block)
{
  if (!block->ops->multdiagonalblock || block->ops->multdiagonalblock == MultDiagonalBlock) return;
  multiply_inode_blocks = block->ops->multdiagonalblock;
  block->ops->multdiagonalblock = MultDiagonalBlock;
}

static hm_status Run(const hm_sor *sor, MatSORType flag, hm_sor_sweeps sweeps, PetscReal shift, const PetscScalar *b,
                     PetscScalar *x)
{
  if (flag == SOR_APPLY_UPPER) return hm_sor_multiply_upper(sor, shift, b, x);
  if (flag & SOR_EISENSTAT) return hm_sor_eisenstat(sor, b, x);
  return hm_sor_relax(sor, sweeps, b, x);
}

/* With inodes AIJ has no local iterations and no SOR_APPLY_UPPER, and leaves x as it is. */
static PetscErrorCode SORSequential(Mat block, Vec b, PetscReal omega, MatSORType flag, PetscReal shift, PetscInt its,
                                    PetscInt local_its, Vec x)
{
  HmOperands operands = {.operation = "MatSOR"};
  hm_sor_settings settings;
  const hm_sor *sor = NULL;
  PetscScalar *in, *out;
  PetscFunctionBegin;
  PetscCall(ChooseSettings(block, omega, shift, &settings));
  if (flag != SOR_APPLY_LOWER) PetscCall(Prepare(block, settings, &sor));
  if (!sor) PetscFunctionReturn(HmMatParent(block)->ops.sor(block, b, omega, flag, shift, its, local_its, x));
  TakeOverDiagonalBlocks(block);

  const bool by_rows = settings.node_limit == 1;
  const bool product = (flag & SOR_EISENSTAT) || (flag == SOR_APPLY_UPPER && by_rows);
  const hm_sor_sweeps sweeps = {flag & FORWARD, flag & BACKWARD, flag & SOR_ZERO_INITIAL_GUESS,
                                (int64_t)its * (by_rows ? local_its : 1)};
  if (!product && !sweeps.forward && !sweeps.backward) PetscFunctionReturn(PETSC_SUCCESS);

  const double passes = product ? 1 : (double)sweeps.count * (sweeps.forward + sweeps.backward);
  PetscCall(HmVecAcquire(&operands, b, HM_READ, &in));
  PetscCall(HmVecAcquire(&operands, x, product || sweeps.zero_guess ? HM_WRITE : HM_READ_WRITE, &out));
  PetscCall(HmVecReleaseAfterKernel(&operands, Run(sor, flag, sweeps, shift, in, out), passes * HmHostEntries(block)));
  PetscCall(PetscObjectStateIncrease((PetscObject)x));
  HmCount(HM_COUNT_SOR);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One call of MatSOR on a parallel matrix. */
typedef struct {
  Mat A, block;
  PetscReal omega, shift;
  PetscInt local_its;
  Vec b, x, right, correction;
} Job;

static PetscErrorCode SweepLocally(const Job *job, int flag, Vec b, Vec x)
{
  return SORSequential(job->block, b, job->omega, (MatSORType)flag, job->shift, job->local_its, 1, x);
}

/* Adds the off-diagonal block's product with x to the right side, or subtracts it. Collective even with an `error`. */
static PetscErrorCode AddRemotePart(const Job *job, bool subtract, PetscErrorCode error)
{
  HmOperands operands = {.operation = "MatSOR"};
  PetscScalar *in = NULL, *out = NULL;
  PetscFunctionBegin;
  if (!error) error = HmVecAcquire(&operands, job->x, HM_READ, &in);
  if (!error) error = HmVecAcquire(&operands, job->right, HM_READ_WRITE, &out);

  const hm_multiply m = {.x = in, .addend = out, .y = out, .subtract = subtract};
  PetscCall(HmVecRelease(&operands, HmMatMultiply(job->A, PETSC_FALSE, HM_OFF_DIAGONAL_ONLY, &m, error)));
  PetscCall(PetscObjectStateIncrease((PetscObject)job->right));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A rank that fails still takes part in the exchanges, which tell its neighbours. */
static PetscErrorCode Relax(Job *job, MatSORType flag, PetscInt its)
{
  const int local = (int)flag & SOR_LOCAL_SYMMETRIC_SWEEP;
  PetscErrorCode error = PETSC_SUCCESS;
  PetscFunctionBegin;
  if (flag & SOR_ZERO_INITIAL_GUESS) {
    error = SweepLocally(job, flag, job->b, job->x);
    its--;
  }

  if (its) PetscCall(HmMatCreateVecs(job->A, NULL, &job->right));
  for (PetscInt i = 0; i < its; i++) {
    if (!error) error = VecCopy(job->b, job->right);
    error = AddRemotePart(job, true, error);
    if (!error) error = SweepLocally(job, local, job->right, job->x);
  }
  PetscFunctionReturn(error);
}

static PetscErrorCode MultiplyDiagonal(const Job *job)
{
  hm_sor_settings settings;
  const hm_sor *sor;
  PetscFunctionBegin;
  PetscCall(ChooseSettings(job->block, job->omega, job->shift, &settings));
  PetscCall(Prepare(job->block, settings, &sor));
  if (sor) PetscFunctionReturn(MultiplyDiagonalOnDevice(sor, job->x, job->right));
  if (settings.node_limit > 1) PetscFunctionReturn(job->block->ops->multdiagonalblock(job->block, job->x, job->right));

  PetscCall(MatGetDiagonal(job->A, job->right));
  PetscCall(VecPointwiseMult(job->right, job->right, job->x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Eisenstat(Job *job)
{
  PetscFunctionBegin;
  PetscCall(HmMatCreateVecs(job->A, &job->correction, &job->right));
  PetscErrorCode error = SweepLocally(job, SOR_ZERO_INITIAL_GUESS | SOR_LOCAL_BACKWARD_SWEEP, job->b, job->x);
  if (!error) error = MultiplyDiagonal(job);
  if (!error) error = VecAYPX(job->right, (job->omega - 2) / job->omega, job->b);
  PetscCall(AddRemotePart(job, false, error));

  PetscCall(SweepLocally(job, SOR_ZERO_INITIAL_GUESS | SOR_LOCAL_FORWARD_SWEEP, job->right, job->correction));
  PetscCall(VecAXPY(job->x, 1, job->correction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SORParallel(Mat A, Vec b, PetscReal omega, MatSORType flag, PetscReal shift, PetscInt its,
                                  PetscInt local_its, Vec x)
{
  const PetscBool supported = flag & (SOR_LOCAL_SYMMETRIC_SWEEP | SOR_EISENSTAT) ? PETSC_TRUE : PETSC_FALSE;
  HmBlocks blocks;
  PetscFunctionBegin;
  PetscCall(HmMatDetectChanges(A, &blocks));
  if (!supported || HmIsBoundToCPU(A))
    PetscFunctionReturn(HmMatParent(A)->ops.sor(A, b, omega, flag, shift, its, local_its, x));

  Job job = {A, blocks.block[HM_DIAGONAL], omega, shift, local_its, b, x, NULL, NULL};
  const PetscErrorCode error = flag & SOR_LOCAL_SYMMETRIC_SWEEP ? Relax(&job, flag, its) : Eisenstat(&job);
  PetscCall(VecDestroy(&job.right));
  PetscCall(VecDestroy(&job.correction));
  PetscCall(error);
  A->factorerrortype = job.block->factorerrortype;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmMatSetSOROps(struct _MatOps *ops, PetscBool parallel)
{
  ops->sor = parallel ? SORParallel : SORSequential;
  if (!parallel) ops->setoption = SetOption;
}
