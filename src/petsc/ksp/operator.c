#include "petsc/ksp/operator.h"

#include "host/workers.h"
#include "petsc/ksp/waiting.h"
#include "petsc/mat/adopt.h"
#include "petsc/mat/host_csr.h"
#include "petsc/mat/mirror.h"
#include "petsc/mat/operators.h"
#include "petsc/mat/parent.h"

#define RETRIEVE "MatRetrieveValues_C"
#define UNWATCHED_RETRIEVE "HipmatUnwatchedRetrieveValues_C"

typedef enum { SAME, NEW_VALUES, NEW_PATTERN } Change;

PetscErrorCode HmOperatorCheck(Mat A, const char role[])
{
  MPI_Comm comm = PetscObjectComm((PetscObject)A);
  PetscBool square;
  PetscFunctionBegin;
  PetscCall(HmMatLearnParents());
  PetscCheck(
      HmMatIsAIJ(A) || HmMatIsNative(A), comm, PETSC_ERR_SUP,
      "hipgather cannot move the %s, which has type %s: it needs the rows of an AIJ matrix. Assemble one, or use "
      "another -ksp_type",
      role, ((PetscObject)A)->type_name ? ((PetscObject)A)->type_name : "none");
  PetscCheck(A->assembled && !A->factortype && !A->structure_only, comm, PETSC_ERR_ARG_WRONGSTATE,
             "hipgather cannot move the %s: it is not assembled, is factored, or has no values", role);
  PetscCheck(!HmMatHasOwnArithmetic(A), comm, PETSC_ERR_SUP,
             "hipgather cannot move the %s: it has operations from MatSetOperation(). Use another -ksp_type", role);
  PetscCall(MatHasCongruentLayouts(A, &square));
  PetscCheck(square, comm, PETSC_ERR_SUP,
             "hipgather cannot move the %s: it must be square, with rows and columns divided alike among the ranks",
             role);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RetrieveValues(Mat block)
{
  PetscFunctionBegin;
  PetscUseMethod(block, UNWATCHED_RETRIEVE, (Mat), (block));
  PetscCall(PetscObjectStateIncrease((PetscObject)block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In most versions, MatRetrieveValues() changes a plain matrix's values without raising its state. */
static PetscErrorCode WatchRetrievals(Mat block)
{
  PetscErrorCode (*retrieve)(Mat), (*watched)(Mat);
  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction((PetscObject)block, RETRIEVE, &retrieve));
  PetscCall(PetscObjectQueryFunction((PetscObject)block, UNWATCHED_RETRIEVE, &watched));
  if (!retrieve || retrieve == RetrieveValues) PetscFunctionReturn(PETSC_SUCCESS);
  if (!watched) PetscCall(PetscObjectComposeFunction((PetscObject)block, UNWATCHED_RETRIEVE, retrieve));
  PetscCall(PetscObjectComposeFunction((PetscObject)block, RETRIEVE, RetrieveValues));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The blocks count too, as some operations change them behind the parallel matrix's back; and so do the numbers of
   entries, as some versions drop entries without raising the nonzero state. */
static PetscErrorCode ReadKeys(Mat A, const HmLocalPart *part, HmPatternKey *pattern, PetscObjectState state[3])
{
  const Mat matrices[3] = {A, part->block[0], part->block[1]};
  PetscInt height, width;
  PetscFunctionBegin;
  PetscCall(MatGetBlockSizes(A, &height, &width));
  *pattern = (HmPatternKey){.block_size = {height, width}};
  memset(state, 0, 3 * sizeof *state);
  for (int m = 0; m < 3 && matrices[m]; m++) {
    pattern->id[m] = ((PetscObject)matrices[m])->id;
    pattern->nonzerostate[m] = matrices[m]->nonzerostate;
    state[m] = ((PetscObject)matrices[m])->state;
    if (m) pattern->entries[m - 1] = part->start[m - 1][A->rmap->n];
    if (m && HmHostPatternIsLent(matrices[m])) PetscCall(HmMatGetFingerprint(A, &pattern->fingerprint));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With the settings of A if that is one of ours, else with the options under its prefix. */
static PetscErrorCode MoveToDevice(Mat gathered, Mat A)
{
  PetscInt height, width;
  PetscFunctionBegin;
  if (!gathered) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatGetBlockSizes(A, &height, &width));
  PetscCall(MatSetBlockSizes(gathered, height, width));
  PetscCall(MatSetOptionsPrefix(gathered, ((PetscObject)A)->prefix));
  if (HmMatIsOurs(A)) PetscFunctionReturn(HmMatAdoptLike(gathered, A));

  PetscCall(HmMatAdopt(gathered, HM_SELL_FAMILY));
  PetscObjectOptionsBegin((PetscObject)gathered);
  PetscTryTypeMethod(gathered, setfromoptions, PetscOptionsObject);
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindNullSpaces(Mat A, DM dm, MatNullSpace space[HM_NULL_SPACES])
{
  PetscObject field = NULL;
  PetscInt fields = 0;
  PetscFunctionBegin;
  PetscCall(MatGetNullSpace(A, space + HM_NULL_SPACE));
  PetscCall(MatGetTransposeNullSpace(A, space + HM_TRANSPOSE_NULL_SPACE));
  PetscCall(MatGetNearNullSpace(A, space + HM_NEAR_NULL_SPACE));

  /* Where GAMG would look next. */
  PetscObject *near = (PetscObject *)space + HM_NEAR_NULL_SPACE;
  if (!dm) PetscCall(MatGetDM(A, &dm));
  if (dm) PetscCall(DMGetNumFields(dm, &fields));
  if (fields) PetscCall(DMGetField(dm, 0, NULL, &field));
  if (field && !*near) PetscCall(PetscObjectQuery(field, "nearnullspace", near));
  if (field && !*near) PetscCall(PetscObjectQuery(field, "nullspace", near));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On the host, where multigrid wants it. It goes to the device when it is first used there. */
static PetscErrorCode FillVector(Mat gathered, const PetscScalar entries[], Vec *v)
{
  PetscScalar *array;
  PetscFunctionBegin;
  if (!gathered) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatCreateVecs(gathered, v, NULL));
  PetscCall(VecGetArrayWrite(*v, &array));
  hm_host_copy(array, entries, (size_t)gathered->rmap->n * sizeof *array);
  PetscCall(VecRestoreArrayWrite(*v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GatherNullSpace(HmRows *rows, Mat gathered, MatNullSpace space, MatNullSpace *moved)
{
  Vec *basis;
  PetscFunctionBegin;
  *moved = NULL;
  if (!space) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(!space->remove, rows->team->all, PETSC_ERR_SUP,
             "hipgather cannot move a null space that is removed by a function, which works on the program's own "
             "layout. Give its vectors to MatNullSpaceCreate()");

  PetscCall(PetscCalloc1(space->n, &basis));
  for (PetscInt k = 0; k < space->n; k++) {
    const PetscScalar *mine;
    const void *all;
    PetscCheck(space->vecs[k]->map->n == rows->layout->n, PETSC_COMM_SELF, PETSC_ERR_ARG_SIZ,
               "A vector of a null space does not have the layout of the matrix");
    PetscCall(VecGetArrayRead(space->vecs[k], &mine));
    PetscCall(HmRowsGather(rows, mine, sizeof *mine, &all));
    PetscCall(VecRestoreArrayRead(space->vecs[k], &mine));
    PetscCall(HmSleepingShareError(rows->team->all, FillVector(gathered, all, basis + k)));
  }

  if (gathered) PetscCall(MatNullSpaceCreate(rows->team->peers, space->has_cnst, space->n, basis, moved));
  for (PetscInt k = 0; k < space->n; k++) PetscCall(VecDestroy(basis + k));
  PetscCall(PetscFree(basis));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The fields are set directly: the setters would copy one space to another's place in a symmetric matrix. */
static PetscErrorCode UpdateNullSpaces(HmOperator *op, HmRows *rows, Mat A, DM dm)
{
  MatNullSpace space[HM_NULL_SPACES], moved;
  PetscFunctionBegin;
  PetscCall(FindNullSpaces(A, dm, space));
  for (int s = 0; s < HM_NULL_SPACES; s++) {
    const PetscObjectId id = space[s] ? ((PetscObject)space[s])->id : 0;
    if (id == op->null_space[s]) continue;
    PetscCall(GatherNullSpace(rows, op->gathered, space[s], &moved));
    op->null_space[s] = id;
    if (!op->gathered) continue;

    MatNullSpace *const place[] = {&op->gathered->nullsp, &op->gathered->transnullsp, &op->gathered->nearnullsp};
    PetscCall(MatNullSpaceDestroy(place[s]));
    *place[s] = moved;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Values that the program has lent or holds can change without a trace, so those are looked at. */
static PetscErrorCode FindUnannouncedValues(const HmOperator *op, const HmLocalPart *part, int *change)
{
  PetscBool exposed = hm_buffer_is_checking() ? PETSC_TRUE : PETSC_FALSE, differ = PETSC_FALSE;
  PetscFunctionBegin;
  for (int b = 0; b < 2 && part->block[b]; b++)
    if (HmHostValuesAreLent(part->block[b]) || HmHostValuesAreHeld(part->block[b])) exposed = PETSC_TRUE;
  if (exposed) PetscCall(HmEntriesCompare(op->entries, part, &differ));
  if (differ) *change = NEW_VALUES;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmOperatorUpdate(HmOperator *op, HmRows *rows, Mat A, DM dm, PetscBool *changed)
{
  HmLocalPart part;
  HmPatternKey pattern;
  PetscObjectState state[3];
  int change = SAME;
  PetscFunctionBegin;
  PetscCall(HmLocalPartOf(A, &part));
  PetscCall(WatchRetrievals(part.block[0]));
  PetscCall(ReadKeys(A, &part, &pattern, state));
  if (memcmp(state, op->state, sizeof state) != 0) change = NEW_VALUES;
  if (memcmp(&pattern, &op->pattern, sizeof pattern) != 0) change = NEW_PATTERN;
  if (change == SAME) PetscCall(FindUnannouncedValues(op, &part, &change));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_INT, MPI_MAX, rows->team->all));

  if (change == NEW_PATTERN) {
    PetscCall(PetscInfo(A, "hipgather moves the pattern and the values\n"));
    PetscCall(HmOperatorReset(op));
    PetscCall(HmEntriesGather(rows, &part, &op->entries, &op->gathered));
    PetscCall(HmSleepingShareError(rows->team->all, MoveToDevice(op->gathered, A)));
  } else if (change == NEW_VALUES) {
    PetscCall(PetscInfo(A, "hipgather moves the values\n"));
    PetscCall(HmEntriesRefill(op->entries, &part, op->gathered));
  }
  op->pattern = pattern;
  memcpy(op->state, state, sizeof state);
  if (change != SAME) *changed = PETSC_TRUE;

  if (op->gathered) PetscCall(MatPropagateSymmetryOptions(A, op->gathered));
  PetscCall(UpdateNullSpaces(op, rows, A, dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmOperatorReset(HmOperator *op)
{
  PetscFunctionBegin;
  PetscCall(MatDestroy(&op->gathered));
  PetscCall(HmEntriesDestroy(&op->entries));
  memset(op, 0, sizeof *op);
  PetscFunctionReturn(PETSC_SUCCESS);
}
