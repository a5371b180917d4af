#include "petsc/ksp/splits.h"

#include <petscdm.h>
#include <petscksp.h>

/* Before set-up, a Schur complement's type does not tell its splits. The caller frees `solvers`. */
static PetscErrorCode ListSplits(PC pc, PetscInt *count, KSP **solvers)
{
  PCCompositeType type;
  PetscFunctionBegin;
  PetscCall(PCFieldSplitGetType(pc, &type));
  PetscCall(PCFieldSplitSetType(pc, PC_COMPOSITE_ADDITIVE));
  PetscCall(PCFieldSplitGetSubKSP(pc, count, solvers));
  PetscCall(PCFieldSplitSetType(pc, type));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only a Schur complement's type tells. `matrix` is the program's, if it gave one. */
static PetscErrorCode GetSchurChoice(PC pc, PCFieldSplitSchurPreType *choice, Mat *matrix)
{
  PCCompositeType type;
  PetscFunctionBegin;
  *choice = PC_FIELDSPLIT_SCHUR_PRE_A11;
  PetscCall(PCFieldSplitGetType(pc, &type));
  if (type == PC_COMPOSITE_SCHUR) PetscCall(PCFieldSplitGetSchurPre(pc, choice, matrix));
  if (*choice != PC_FIELDSPLIT_SCHUR_PRE_USER) *matrix = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FieldsAreOptions(PC pc, PetscBool *given)
{
  return PetscOptionsHasName(((PetscObject)pc)->options, ((PetscObject)pc)->prefix, "-pc_fieldsplit_0_fields", given);
}

/* The DM from which the splits would come, or NULL. */
static PetscErrorCode SplittingDM(PC pc, DM *dm)
{
  PetscBool used, saddle;
  PetscFunctionBegin;
  PetscCall(PCFieldSplitGetDMSplits(pc, &used));
  PetscCall(PCFieldSplitGetDetectSaddlePoint(pc, &saddle));
  *dm = used && !saddle ? pc->dm : NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindObstacleIn(IS split, const char **reason)
{
  static const char *const attachments[] = {"nullspace", "nearnullspace", "pmat"};
  PetscFunctionBegin;
  for (size_t a = 0; a < sizeof attachments / sizeof *attachments; a++) {
    PetscObject attached;
    PetscCall(PetscObjectQuery((PetscObject)split, attachments[a], &attached));
    if (attached) *reason = "a split has a null space or a matrix attached to its index set";
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSplitsFindObstacle(PC pc, const char **reason)
{
  PCFieldSplitSchurPreType schur;
  PetscBool options, by_component;
  PetscInt count;
  KSP *solvers;
  Mat matrix;
  DM dm;
  PetscFunctionBegin;
  PetscCall(FieldsAreOptions(pc, &options));
  PetscCall(GetSchurChoice(pc, &schur, &matrix));
  if (matrix) *reason = "the program gave a matrix for the Schur complement, which stays on all ranks";

  PetscCall(ListSplits(pc, &count, &solvers));
  PetscCall(PetscFree(solvers));
  for (PetscInt s = 0; s < count; s++) {
    IS split;
    PetscCall(PCFieldSplitGetISByIndex(pc, s, &split));
    if (split) PetscCall(FindObstacleIn(split, reason));
    else if (!options)
      *reason = "its fields come from PCFieldSplitSetFields(). Use -pc_fieldsplit_0_fields and its kin";
  }

  PetscCall(SplittingDM(pc, &dm));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)dm, &by_component, DMDA, DMSHELL, ""));
  if (!count && dm && options && !by_component)
    *reason = "its splits combine the fields of a DM, which stays on all ranks";
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The rows of a split come out ascending, whatever their order was. */
static PetscErrorCode GatherSplit(HmRows *rows, const char name[], IS split, PC inner)
{
  const PetscInt first = rows->layout->rstart, end = rows->layout->rend, *index;
  PetscInt length, block_size, count = 0, *members;
  const char *reason = NULL;
  const void *all;
  char *marks;
  int foreign = 0;
  IS moved;
  PetscFunctionBegin;
  PetscCall(FindObstacleIn(split, &reason));
  PetscCheck(!reason, rows->team->all, PETSC_ERR_SUP, "hipgather cannot move split %s: %s", name, reason);

  PetscCall(PetscCalloc1(end - first, &marks));
  PetscCall(ISGetLocalSize(split, &length));
  PetscCall(ISGetIndices(split, &index));
  for (PetscInt k = 0; k < length; k++) {
    if (index[k] >= first && index[k] < end) marks[index[k] - first] = 1;
    else foreign = 1;
  }
  PetscCall(ISRestoreIndices(split, &index));
  PetscCall(HmRowsGather(rows, marks, 1, &all));
  PetscCall(PetscFree(marks));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &foreign, 1, MPI_INT, MPI_MAX, rows->team->all));
  PetscCheck(!foreign, rows->team->all, PETSC_ERR_SUP, "hipgather cannot move split %s: it lists other ranks' rows",
             name);

  /* A rank that does not solve gets empty splits, so that all ranks can tell that they have moved. */
  const PetscInt held = rows->team->solves ? rows->count : 0;
  PetscCall(PetscMalloc1(held, &members));
  for (PetscInt i = 0; i < held; i++)
    if (((const char *)all)[i]) members[count++] = rows->first + i;
  PetscCall(ISCreateGeneral(PetscObjectComm((PetscObject)inner), count, members, PETSC_OWN_POINTER, &moved));
  PetscCall(ISGetBlockSize(split, &block_size));
  PetscCall(ISSetBlockSize(moved, block_size));
  PetscCall(PCFieldSplitSetIS(inner, name, moved));
  PetscCall(ISDestroy(&moved));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A split's name is known only from its solver's prefix, <prefix>fieldsplit_<name>_. */
static PetscErrorCode GatherProgramSplit(PC pc, PetscInt s, KSP solver, HmRows *rows, PC inner)
{
  const char *own = ((PetscObject)pc)->prefix;
  const size_t skipped = (own ? strlen(own) : 0) + strlen("fieldsplit_");
  const char *rest = ((PetscObject)solver)->prefix + skipped;
  char name[256];
  IS split;
  PetscFunctionBegin;
  (void)snprintf(name, sizeof name, "%.*s", (int)strlen(rest) - 1, rest);
  PetscCall(PCFieldSplitGetISByIndex(pc, s, &split));
  PetscCall(GatherSplit(rows, name, split, inner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GatherFields(DM dm, HmRows *rows, PC inner)
{
  PetscInt count;
  char **names;
  IS *fields;
  PetscFunctionBegin;
  PetscCall(DMCreateFieldDecomposition(dm, &count, &names, &fields, NULL));
  for (PetscInt f = 0; f < count; f++) {
    PetscCall(GatherSplit(rows, names[f], fields[f], inner));
    PetscCall(PetscFree(names[f]));
    PetscCall(ISDestroy(fields + f));
  }
  PetscCall(PetscFree(names));
  PetscCall(PetscFree(fields));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyKind(PC pc, PC inner)
{
  PCFieldSplitSchurPreType schur;
  PCCompositeType type;
  PetscBool saddle;
  Mat unused;
  PetscFunctionBegin;
  PetscCall(PCFieldSplitGetDetectSaddlePoint(pc, &saddle));
  PetscCall(PCFieldSplitSetDetectSaddlePoint(inner, saddle));
  PetscCall(PCFieldSplitGetType(pc, &type));
  PetscCall(PCFieldSplitSetType(inner, type));
  PetscCall(GetSchurChoice(pc, &schur, &unused));
  PetscCall(PCFieldSplitSetSchurPre(inner, schur, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSplitsGather(PC pc, HmRows *rows, PC inner)
{
  PetscInt count;
  PetscBool options;
  KSP *solvers;
  DM dm;
  PetscFunctionBegin;
  if (pc->setupcalled) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CopyKind(pc, inner));
  PetscCall(FieldsAreOptions(pc, &options));
  PetscCall(ListSplits(inner, &count, &solvers));
  PetscCall(PetscFree(solvers));
  if (count || options) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(ListSplits(pc, &count, &solvers));
  for (PetscInt s = 0; s < count; s++) PetscCall(GatherProgramSplit(pc, s, solvers[s], rows, inner));
  PetscCall(PetscFree(solvers));

  PetscCall(SplittingDM(pc, &dm));
  if (!count && dm) PetscCall(GatherFields(dm, rows, inner));
  PetscFunctionReturn(PETSC_SUCCESS);
}
