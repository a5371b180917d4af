/* Replaces: the matrix that GAMG's set-up sees, while that is PETSc's own aijhipsparse or aijcusparse and large.
   Why: the device builds levels from our matrices only, and PETSc's products do not mix the two kinds. So the whole
   hierarchy, the finest smoother included, is built on a copy.
   Without it: such a matrix gets PETSc's set-up, whose graph and aggregates are made on the host. */
#include "host/workers.h"
#include "petsc/hooks/wrap_pc.h"
#include "petsc/mat/host_csr.h"
#include "petsc/pc/gamg_settings.h"

#include <petscdm.h>

#define COPY "HipmatGamgCopy"

static HmParentPC parent;

static PetscErrorCode IsWorthCopying(PC pc, PetscBool *worth)
{
  char obstacle[64];
  HmGamgOptions options;
  MatInfo info;
  PetscFunctionBegin;
  PetscCall(HmGamgReadOptions(pc, &options));
  *worth = options.on_host ? PETSC_FALSE : PETSC_TRUE;
  PetscCall(HmGamgFindObstacle(pc, obstacle, sizeof obstacle));
  PetscCall(MatGetInfo(pc->pmat, MAT_GLOBAL_SUM, &info));
  if (*obstacle || info.nz_used < (PetscLogDouble)options.host_limit) *worth = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The copy's rows are sorted, which those of a matrix on the program's own arrays need not be. */
static bool HaveSameColumns(Mat from, Mat to)
{
  const size_t entries = (size_t)HmHostEntries(from);
  if (entries != (size_t)HmHostEntries(to)) return false;
  return !entries || !memcmp(HmHostPattern(from).column, HmHostPattern(to).column, entries * sizeof(PetscInt));
}

static PetscErrorCode CopyValues(Mat A, Mat copy)
{
  HmBlocks from, to;
  int same = 1;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(A, &from));
  PetscCall(HmMatGetBlocks(copy, &to));
  for (int b = 0; b < from.count; b++) same &= HaveSameColumns(from.block[b], to.block[b]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &same, 1, MPI_INT, MPI_MIN, PetscObjectComm((PetscObject)A)));
  if (!same) PetscFunctionReturn(MatConvert(A, MATSELLHIP, MAT_REUSE_MATRIX, &copy));

  for (int b = 0; b < from.count; b++) {
    const PetscScalar *source;
    PetscScalar *target;
    PetscCall(MatSeqAIJGetArrayRead(from.block[b], &source));
    PetscCall(MatSeqAIJGetArrayWrite(to.block[b], &target));
    hm_host_copy(target, source, (size_t)HmHostEntries(from.block[b]) * sizeof *target);
    PetscCall(MatSeqAIJRestoreArrayWrite(to.block[b], &target));
    PetscCall(MatSeqAIJRestoreArrayRead(from.block[b], &source));
  }
  PetscCall(MatAssemblyBegin(copy, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(copy, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyProperties(Mat A, Mat copy)
{
  DM dm;
  PetscFunctionBegin;
  PetscCall(MatSetNullSpace(copy, A->nullsp));
  PetscCall(MatSetTransposeNullSpace(copy, A->transnullsp));
  PetscCall(MatSetNearNullSpace(copy, A->nearnullsp));
  PetscCall(MatPropagateSymmetryOptions(A, copy));
  PetscCall(MatGetDM(A, &dm));
  if (dm) PetscCall(MatSetDM(copy, dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The PC owns the copy. It is NULL where the set-up should see the matrix itself. */
static PetscErrorCode UpdateCopy(PC pc, Mat *copy)
{
  PetscBool worth = PETSC_FALSE;
  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)pc, COPY, (PetscObject *)copy));
  if (pc->setupcalled && pc->flag != DIFFERENT_NONZERO_PATTERN)
    PetscFunctionReturn(*copy ? CopyValues(pc->pmat, *copy) : PETSC_SUCCESS);

  if (*copy) PetscCall(PetscObjectCompose((PetscObject)pc, COPY, NULL));
  *copy = NULL;
  if (HmMatIsNative(pc->pmat) && !HmIsBoundToCPU(pc->pmat)) PetscCall(IsWorthCopying(pc, &worth));
  if (!worth) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PetscInfo(pc, "hipmat builds the levels on a copy of PETSc's %s\n", ((PetscObject)pc->pmat)->type_name));
  PetscCall(MatConvert(pc->pmat, MATSELLHIP, MAT_INITIAL_MATRIX, copy));
  PetscCall(PetscObjectCompose((PetscObject)pc, COPY, (PetscObject)*copy));
  PetscCall(PetscObjectDereference((PetscObject)*copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(PC pc)
{
  Mat const mat = pc->mat, pmat = pc->pmat;
  Mat copy;
  PetscFunctionBegin;
  PetscCall(UpdateCopy(pc, &copy));
  if (!copy) PetscFunctionReturn(parent.setup(pc));
  PetscCall(CopyProperties(pmat, copy));

  if (mat == pmat) pc->mat = copy;
  pc->pmat = copy;
  const PetscErrorCode error = parent.setup(pc);
  pc->mat = mat;
  pc->pmat = pmat;

  /* Multigrid's own Richardson iteration would solve with the copy, which is old while the PC is being reused. */
  pc->ops->applyrichardson = NULL;
  PetscFunctionReturn(error);
}

static PetscErrorCode Create(PC pc) { return HmCreateWrappedPC(pc, SetUp, &parent); }

PetscErrorCode HmGamgNativeRegister(void) { return HmWrapPC(PCGAMG, Create, &parent); }
