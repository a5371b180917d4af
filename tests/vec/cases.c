static const char help[] = "Ordinary programs that look at host memory. Run with -vec_type hip -hipmat_check.\n";
#include "petsc_test.h"

#include <petscdmcomposite.h>
#include <petscdmda.h>

enum { ROWS = 12, GHOSTS = 2 };

static char message[1024];

static PetscErrorCode KeepMessage(PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED int line, PETSC_UNUSED const char *function,
                                  PETSC_UNUSED const char *file, PetscErrorCode error, PetscErrorType type,
                                  const char *text, PETSC_UNUSED void *context)
{
  if (type == PETSC_ERROR_INITIAL) (void)snprintf(message, sizeof message, "%s", text);
  return error;
}

#define ExpectError(call, words)                                                                                       \
  do {                                                                                                                 \
    PetscCall(PetscPushErrorHandler(KeepMessage, NULL));                                                               \
    const PetscErrorCode error = (call);                                                                               \
    PetscCall(PetscPopErrorHandler());                                                                                 \
    Expect(error &&strstr(message, words), "%s did not fail with \"%s\"", #call, words);                               \
  } while (0)

static PetscErrorCode ExpectAll(const char what[], const PetscScalar array[], PetscInt count, PetscScalar value)
{
  for (PetscInt i = 0; i < count; i++)
    Expect(array[i] == value, "%s: entry %" PetscInt_FMT " is %g, not %g", what, i, (double)PetscRealPart(array[i]),
           (double)PetscRealPart(value));
  return PETSC_SUCCESS;
}

static PetscErrorCode ExpectConstant(const char what[], Vec v, PetscScalar value)
{
  const PetscScalar *array;
  PetscInt n;
  PetscFunctionBeginUser;
  PetscCall(VecGetLocalSize(v, &n));
  PetscCall(VecGetArrayRead(v, &array));
  PetscCall(ExpectAll(what, array, n, value));
  PetscCall(VecRestoreArrayRead(v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ScaleOnDevice(Vec v, PetscScalar factor)
{
  const PetscInt64 calls = Counter("device Vec calls");
  PetscFunctionBeginUser;
  PetscCall(VecScale(v, factor));
  Expect(Counter("device Vec calls") == calls + 1, "The vector is not on the device");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt64 Traffic(void) { return Counter("bytes to device") + Counter("bytes to host"); }

/* After one operation that may bring it there, the next moves nothing. */
static PetscErrorCode ExpectResident(const char what[], Vec v)
{
  PetscFunctionBeginUser;
  PetscCall(ScaleOnDevice(v, 2));
  const PetscInt64 before = Traffic();
  PetscCall(ScaleOnDevice(v, 0.5));
  Expect(Traffic() == before, "%s: the vector is still copied", what);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOurs(MPI_Comm comm, PetscScalar value, Vec *v)
{
  PetscFunctionBeginUser;
  PetscCall(VecCreate(comm, v));
  PetscCall(VecSetSizes(*v, ROWS, PETSC_DECIDE));
  PetscCall(VecSetFromOptions(*v));
  PetscCall(VecSet(*v, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateGhosted(PetscScalar array[], Vec *v)
{
  const PetscInt next = (PetscGlobalRank + 1) % PetscGlobalSize * ROWS, ghosts[GHOSTS] = {next, next + 1};
  return VecCreateGhostWithArray(PETSC_COMM_WORLD, ROWS, PETSC_DECIDE, GHOSTS, ghosts, array, v);
}

static PetscErrorCode UpdateGhosts(Vec v)
{
  PetscFunctionBeginUser;
  PetscCall(VecGhostUpdateBegin(v, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecGhostUpdateEnd(v, INSERT_VALUES, SCATTER_FORWARD));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The second is how DOLFINx wraps a Function. A duplicate has an array of its own, and pays nothing. */
static PetscErrorCode LentArrays(void)
{
  PetscFunctionBeginUser;
  for (int ghosted = 0; ghosted < 2; ghosted++) {
    PetscScalar array[ROWS + GHOSTS] = {0};
    Vec v, work;
    PetscCall(ghosted ? CreateGhosted(array, &v) : VecCreateSeqWithArray(PETSC_COMM_SELF, 1, ROWS, array, &v));
    PetscCall(VecSetFromOptions(v));
    PetscCall(VecSet(v, 1));
    PetscCall(ScaleOnDevice(v, 3));
    PetscCall(UpdateGhosts(v));
    PetscCall(ExpectAll("lent", array, ROWS + ghosted * GHOSTS, 3));

    PetscCall(VecDuplicate(v, &work));
    PetscCall(ExpectResident("duplicate of a lent vector", work));
    PetscCall(VecDestroy(&work));
    PetscCall(VecDestroy(&v));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GhostedArrayOutAcrossType(void)
{
  PetscFunctionBeginUser;
  for (int reading = 0; reading < 2; reading++) {
    PetscScalar *array;
    Vec v, local;
    PetscCall(CreateGhosted(NULL, &v));
    PetscCall(VecSet(v, 1));
    PetscCall(VecGhostGetLocalForm(v, &local));
    PetscCall(reading ? VecGetArrayRead(local, (const PetscScalar **)&array) : VecGetArray(v, &array));
    PetscCall(VecSetFromOptions(v));
    PetscCall(ScaleOnDevice(v, 2));
    for (int i = 0; i < ROWS && !reading; i++) array[i] += 1;
    PetscCall(ScaleOnDevice(v, 2));
    PetscCall(UpdateGhosts(v));
    PetscCall(ExpectAll("out across the change of type", array, ROWS + GHOSTS, reading ? 4 : 6));

    PetscCall(reading ? VecRestoreArrayRead(local, (const PetscScalar **)&array) : VecRestoreArray(v, &array));
    PetscCall(VecGhostRestoreLocalForm(v, &local));
    PetscCall(ExpectResident("restored", v));
    PetscCall(VecDestroy(&v));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlainArrayOutAcrossType(void)
{
  PetscScalar *array;
  Vec v;
  PetscFunctionBeginUser;
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, ROWS, &v));
  PetscCall(VecGetArray(v, &array));
  PetscCall(VecSetFromOptions(v));
  PetscCall(VecShift(v, 1));
  ExpectError(VecRestoreArray(v, &array), "before the vector's type changed");
  PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GhostsUnderLogHandlers(void)
{
  Vec v, local;
  PetscFunctionBeginUser;
#if PETSC_VERSION_GE(3, 20, 0)
  PetscLogHandler handlers[4];
  for (int i = 0; i < LENGTH(handlers); i++) {
    PetscCall(PetscLogHandlerCreateLegacy(PETSC_COMM_WORLD, NULL, NULL, NULL, NULL, handlers + i));
    PetscCall(PetscLogHandlerStart(handlers[i]));
  }
#else
  PetscLogPHC = PetscLogPHD = NULL;
#endif
  PetscCall(CreateGhosted(NULL, &v));
  PetscCall(VecSet(v, 1));
  PetscCall(VecSetFromOptions(v));
  PetscCall(ScaleOnDevice(v, 5));
  PetscCall(UpdateGhosts(v));
  PetscCall(VecGhostGetLocalForm(v, &local));
  PetscCall(ExpectConstant("ghosts", local, 5));
  PetscCall(VecGhostRestoreLocalForm(v, &local));
  PetscCall(VecDestroy(&v));
#if PETSC_VERSION_GE(3, 20, 0)
  for (int i = 0; i < LENGTH(handlers); i++) {
    PetscCall(PetscLogHandlerStop(handlers[i]));
    PetscCall(PetscLogHandlerDestroy(handlers + i));
  }
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateLine(VecType type, DM *dm)
{
  PetscFunctionBeginUser;
  PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, ROWS * PetscGlobalSize, 1, 1, NULL, dm));
  PetscCall(DMSetVecType(*dm, type));
  PetscCall(DMSetUp(*dm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompositeAccess(VecType whole_type, VecType part_type)
{
  Vec whole, part[2];
  DM pack, line;
  PetscFunctionBeginUser;
  PetscCall(CreateLine(part_type, &line));
  PetscCall(DMCompositeCreate(PETSC_COMM_WORLD, &pack));
  for (int i = 0; i < 2; i++) PetscCall(DMCompositeAddDM(pack, line));
  PetscCall(DMCreateGlobalVector(pack, &whole));
  PetscCall(VecSetType(whole, whole_type));
  PetscCall(VecSet(whole, 1));

  PetscCall(DMCompositeGetAccess(pack, whole, part, part + 1));
  PetscCall(VecSet(part[0], 5));
  PetscCall(VecScale(whole, 2));
  PetscCall(ExpectConstant("first part", part[0], 10));
  PetscCall(VecShift(part[1], 8));
  PetscCall(DMCompositeRestoreAccess(pack, whole, part, part + 1));
  PetscCall(ExpectConstant("whole", whole, 10));
  if (!strcmp(whole_type, VECHIP)) PetscCall(ExpectResident("whole", whole));

  PetscCall(VecDestroy(&whole));
  PetscCall(DMDestroy(&pack));
  PetscCall(DMDestroy(&line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OwnedPointsDuringScatter(void)
{
  const PetscScalar *array;
  Vec global, local;
  DM line;
  PetscFunctionBeginUser;
  PetscCall(CreateLine(VECHIP, &line));
  PetscCall(DMCreateGlobalVector(line, &global));
  PetscCall(DMCreateLocalVector(line, &local));
  for (int round = 1; round <= 3; round++) {
    const PetscInt64 scatters = Counter("device scatters");
    PetscCall(VecSet(global, round));
    PetscCall(DMGlobalToLocalBegin(line, global, INSERT_VALUES, local));
    PetscCall(VecGetArrayRead(local, &array));
    PetscCall(ExpectAll("owned points", array + 1, ROWS, round));
    if (round < 3) PetscCall(VecRestoreArrayRead(local, &array));
    PetscCall(DMGlobalToLocalEnd(line, global, INSERT_VALUES, local));
    Expect(Counter("device scatters") == scatters + 1, "The scatter left the device");
    if (round == 3) PetscCall(ExpectAll("all points", array, ROWS + 2, round));
    if (round == 3) PetscCall(VecRestoreArrayRead(local, &array));
    PetscCall(ExpectConstant("local vector", local, round));
  }
  PetscCall(VecDestroy(&global));
  PetscCall(VecDestroy(&local));
  PetscCall(DMDestroy(&line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OursAsLocalVectorOfHost(void)
{
  Vec host, ours;
  PetscFunctionBeginUser;
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, ROWS, PETSC_DECIDE, &host));
  PetscCall(CreateOurs(PETSC_COMM_SELF, 7, &ours));
  PetscCall(VecGetLocalVector(host, ours));
  PetscCall(VecShift(ours, 2));
  PetscCall(VecRestoreLocalVector(host, ours));
  PetscCall(VecGetLocalVectorRead(host, ours));
  PetscCall(VecRestoreLocalVectorRead(host, ours));

  PetscCall(ExpectConstant("host vector", host, 2));
  PetscCall(ExpectResident("former local vector", ours));
  PetscCall(ExpectConstant("its own entries", ours, 7));
  PetscCall(VecDestroy(&host));
  PetscCall(VecDestroy(&ours));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Reading on the host does not cost the device its copy. */
static PetscErrorCode ReadingIsOneWay(void)
{
  const PetscScalar *array;
  PetscScalar sum;
  Vec v;
  PetscFunctionBeginUser;
  PetscCall(CreateOurs(PETSC_COMM_SELF, 1, &v));
  const PetscInt64 uploaded = Counter("bytes to device");
  PetscCall(VecGetArrayRead(v, &array));
  PetscCall(ScaleOnDevice(v, 3));
  PetscCall(ExpectAll("held for reading", array, ROWS, 3));
  PetscCall(VecRestoreArrayRead(v, &array));
  PetscCall(VecSum(v, &sum));
  Expect(sum == 3 * ROWS && Counter("bytes to device") == uploaded, "A read made the vector travel back");
  PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The write comes while both copies are current, or after the device's alone has changed. */
static PetscErrorCode CheckFindsKeptPointer(void)
{
  PetscFunctionBeginUser;
  for (int device_is_ahead = 0; device_is_ahead < 2; device_is_ahead++) {
    PetscScalar *array, *kept, sum;
    Vec v;
    PetscCall(CreateOurs(PETSC_COMM_SELF, 1, &v));
    PetscCall(PetscObjectSetName((PetscObject)v, "pressure"));
    PetscCall(VecGetArray(v, &array));
    kept = array;
    PetscCall(VecRestoreArray(v, &array));
    PetscCall(device_is_ahead ? VecScale(v, 2) : VecSum(v, &sum));

    kept[3] = 9;
    ExpectError(VecSum(v, &sum), "Vec \"pressure\"");
    Expect(strstr(message, "kept after VecRestoreArray()"), "The cause is not named in: %s", message);
    PetscCall(VecDestroy(&v));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BadIndexOnOneRank(void)
{
  PetscInt index = PetscGlobalRank ? 0 : ROWS * PetscGlobalSize;
  Vec v;
  PetscFunctionBeginUser;
  PetscCall(CreateOurs(PETSC_COMM_WORLD, 1, &v));
  ExpectError(VecSetPreallocationCOO(v, 1, &index), PetscGlobalRank ? "another rank" : "the vector's size");
  PetscCall(ExpectConstant("after the error", v, 1));
  PetscCall(VecDestroy(&v));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(LentArrays());
  PetscCall(GhostedArrayOutAcrossType());
  PetscCall(PlainArrayOutAcrossType());
  PetscCall(GhostsUnderLogHandlers());
  PetscCall(CompositeAccess(VECHIP, VECHIP));
  PetscCall(CompositeAccess(VECHIP, VECSTANDARD));
  PetscCall(CompositeAccess(VECSTANDARD, VECHIP));
  PetscCall(OwnedPointsDuringScatter());
  PetscCall(OursAsLocalVectorOfHost());
  PetscCall(ReadingIsOneWay());
  PetscCall(CheckFindsKeptPointer());
  PetscCall(BadIndexOnOneRank());
  PetscCall(PetscFinalize());
  return 0;
}
