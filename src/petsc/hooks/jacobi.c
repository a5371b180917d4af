/* Replaces: Jacobi's set-up and first application, for our matrices.
   Why: PETSc looks for zeros on the diagonal in the host's array. The device looks first, and if there is none, PETSc's
   search is switched off for that call.
   Without it: each set-up takes the diagonal to the host and back, on every level of multigrid. */
#include "petsc/hooks/wrap_pc.h"
#include "petsc/pc/level.h"
#include "petsc/vec/operands.h"
#include "vector/zeros.h"

static HmParentPC parent;
static PetscErrorCode (*parent_apply)(PC, Vec, Vec);

static PetscErrorCode CountZeros(Vec v, int64_t *zeros)
{
  HmOperands operands = {.operation = "PCSetUp"};
  PetscScalar *entries;
  PetscFunctionBegin;
  PetscCall(HmVecAcquire(&operands, v, HM_READ, &entries));
  PetscCall(HmVecReleaseAfterKernel(&operands, hm_count_zeros((int32_t)v->map->n, entries, zeros), 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindZeros(Mat A, Vec diagonal, int64_t *zeros)
{
  PetscFunctionBegin;
  PetscCall(MatGetDiagonal(A, diagonal));
  PetscCall(VecReciprocal(diagonal));
  PetscCall(CountZeros(diagonal, zeros));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Collective. Switches PETSc's search off if it would run and find nothing on any rank. */
static PetscErrorCode SuspendSearch(PC pc, PetscBool *suspended)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)pc);
  PetscBool searches;
  PCJacobiType type;
  int64_t zeros = 0;
  Vec diagonal;
  PetscFunctionBegin;
  *suspended = PETSC_FALSE;
  PetscCall(PCJacobiGetType(pc, &type));
  PetscCall(PCJacobiGetFixDiagonal(pc, &searches));
  if (type != PC_JACOBI_DIAGONAL || !searches || pc->pmat->spd == PETSC_BOOL3_TRUE) PetscFunctionReturn(PETSC_SUCCESS);
  if ((!HmMatIsOurs(pc->pmat) && !HmMatIsLevel(pc->pmat)) || HmIsBoundToCPU(pc->pmat))
    PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(MatCreateVecs(pc->pmat, NULL, &diagonal));
  const PetscErrorCode error = HmShareError(comm, FindZeros(pc->pmat, diagonal, &zeros));
  PetscCall(VecDestroy(&diagonal));
  PetscCall(error);

  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &zeros, 1, MPI_INT64_T, MPI_SUM, comm));
  *suspended = zeros ? PETSC_FALSE : PETSC_TRUE;
  if (*suspended) PetscCall(PCJacobiSetFixDiagonal(pc, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ResumeSearch(PC pc, PetscBool suspended, PetscErrorCode error)
{
  PetscFunctionBegin;
  if (suspended) PetscCall(PCJacobiSetFixDiagonal(pc, PETSC_TRUE));
  PetscFunctionReturn(error);
}

/* PETSc fills its diagonal in the first application, and after that in each set-up. */
static PetscErrorCode FirstApply(PC pc, Vec x, Vec y)
{
  PetscBool suspended;
  PetscFunctionBegin;
  PetscCall(SuspendSearch(pc, &suspended));
  PetscCall(ResumeSearch(pc, suspended, parent_apply(pc, x, y)));
  pc->ops->apply = parent_apply;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(PC pc)
{
  PetscBool suspended = PETSC_FALSE;
  PetscFunctionBegin;
  if (!pc->setupcalled && (HmMatIsOurs(pc->pmat) || HmMatIsLevel(pc->pmat))) pc->ops->apply = FirstApply;
  if (pc->ops->apply != FirstApply) PetscCall(SuspendSearch(pc, &suspended));
  PetscCall(ResumeSearch(pc, suspended, parent.setup(pc)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(PC pc)
{
  PetscFunctionBegin;
  PetscCall(HmCreateWrappedPC(pc, SetUp, &parent));
  parent_apply = pc->ops->apply;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmJacobiRegister(void) { return HmWrapPC(PCJACOBI, Create, &parent); }
