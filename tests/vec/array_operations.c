/* Memory that the program can see, and the corners in which a replaced operation could differ. */
#include "model.h"

#include <petsc/private/petscimpl.h>

enum { LENT, PLACED, PLACED_BEFORE_TYPE, HELD, HELD_FOR_READING, LENT_TO_HOST_VECTOR, PLACED_IN_ANOTHER, WAYS };

typedef struct {
  int way;
  Vec v, borrower;
  PetscScalar *array, *allocated;
} Visible;

/* PETSc's own way of lending: the array is restored at once. */
static PetscErrorCode Lend(Step *s, Visible *o)
{
  PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(VecGetArray(o->v, &array));
  if (o->way == LENT_TO_HOST_VECTOR) {
    PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, s->n, array, &o->borrower));
  } else {
    PetscCall(Draw(s, 2) ? VecDuplicate(s->x, &o->borrower) : VecCreateMPI(PETSC_COMM_WORLD, s->n, s->N, &o->borrower));
    PetscCall(VecPlaceArray(o->borrower, array));
  }
  o->array = array;
  PetscCall(VecRestoreArray(o->v, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Expose(Step *s, Visible *o)
{
  PetscFunctionBeginUser;
  *o = (Visible){.way = Draw(s, WAYS)};
  PetscCall(PetscCalloc1(s->n, &o->allocated));
  o->array = o->allocated;
  if (o->way == LENT) PetscCall(VecCreateMPIWithArray(PETSC_COMM_WORLD, 1, s->n, s->N, o->array, &o->v));
  else if (o->way == PLACED_BEFORE_TYPE) PetscCall(VecCreateMPI(PETSC_COMM_WORLD, s->n, s->N, &o->v));
  else PetscCall(VecDuplicate(s->x, &o->v));
  PetscCall(VecCopy(s->z, o->v));

  if (o->way == PLACED || o->way == PLACED_BEFORE_TYPE) PetscCall(VecPlaceArray(o->v, o->array));
  if (s->ours) PetscCall(VecSetType(o->v, VECHIP));
  if (o->way == HELD) PetscCall(VecGetArray(o->v, &o->array));
  if (o->way == HELD_FOR_READING) PetscCall(VecGetArrayRead(o->v, (const PetscScalar **)&o->array));
  if (o->way >= LENT_TO_HOST_VECTOR) PetscCall(Lend(s, o));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Afterwards the vector must be back on the device. A placed one may also be destroyed without a reset. */
static PetscErrorCode Conceal(Step *s, Visible *o)
{
  const int placed = o->way == PLACED || o->way == PLACED_BEFORE_TYPE, reset = placed && Draw(s, 2);
  PetscFunctionBeginUser;
  if (reset) PetscCall(VecResetArray(o->v));
  if (o->way == HELD) PetscCall(VecRestoreArray(o->v, &o->array));
  if (o->way == HELD_FOR_READING) PetscCall(VecRestoreArrayRead(o->v, (const PetscScalar **)&o->array));
  if (o->way == PLACED_IN_ANOTHER && Draw(s, 2)) PetscCall(VecResetArray(o->borrower));
  else PetscCall(VecDestroy(&o->borrower));

  const PetscInt64 fallbacks = Counter("host fallbacks");
  PetscCall(VecScale(o->v, 2));
  Expect(o->way == LENT || (placed && !reset) || Counter("host fallbacks") == fallbacks, "Way %d still copies", o->way);
  PetscCall(VecAXPY(s->z, 0.25, o->v));
  PetscCall(VecDestroy(&o->v));
  PetscCall(VecDestroy(&o->borrower));
  PetscCall(PetscFree(o->allocated));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Reads and writes through the pointer take turns with operations that have the vector in any part. */
static PetscErrorCode VisibleArray(Step *s)
{
  PetscScalar seen[2] = {0, 0};
  Visible o;
  PetscFunctionBeginUser;
  PetscCall(Expose(s, &o));
  for (int round = 0; round < 2; round++) {
    Step inner = *s;
    inner.all[Draw(s, 3)] = o.v;
    inner.x = inner.all[0];
    inner.y = inner.all[1];
    inner.z = inner.all[2];
    PetscCall(VecAXPY(o.v, 1, s->x));
    for (PetscInt i = round; o.way != HELD_FOR_READING && i < s->n; i += 2) o.array[i] += s->a;
    PetscCall(PetscObjectStateIncrease((PetscObject)o.v)); /* for the cached norms, on the host too */

    PetscCall(DrawOperation(&inner.seed, Draw(s, 4) ? DeviceOperations : ScatterOperations)->run(&inner));
    for (PetscInt i = 0; i < s->n; i++) seen[round] += o.array[i] * (PetscReal)(1 + i % 3);
    PetscCall(PetscArraycpy(s->result, inner.result, MOST_TERMS));
  }
  PetscCall(PetscArraycpy(s->result + MOST_TERMS - 2, seen, 2));
  PetscCall(Conceal(s, &o));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One entry in seven is an exact zero. */
static PetscErrorCode DivideByZeros(Step *s)
{
  PetscFunctionBeginUser;
  PetscCall(FillOnHost(s->x, s->seed));
  PetscCall(FillOnHost(s->y, s->seed + (uint64_t)Draw(s, 2)));
  PetscCall(VecPointwiseDivide(s->z, s->x, s->y));
  PetscCall(VecReciprocal(s->y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RecordBlockSize(Vec v, PetscScalar *result)
{
  PetscInt block;
  PetscFunctionBeginUser;
  PetscCall(VecGetBlockSize(v, &block));
  *result = 1e6 * (PetscReal)block; /* beyond any rounding */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BlockSizes(Step *s)
{
  const PetscInt block = 2 + Draw(s, 2), skipped = Draw(s, 4), stride = 1 + !Draw(s, 4);
  PetscInt first;
  Vec v, other;
  IS is;
  PetscFunctionBeginUser;
  PetscCall(VecCreate(PETSC_COMM_WORLD, &v));
  PetscCall(VecSetSizes(v, 6 * block, PETSC_DECIDE));
  PetscCall(VecSetBlockSize(v, block));
  PetscCall(VecSetType(v, s->type));
  PetscCall(VecGetOwnershipRange(v, &first, NULL));
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, Draw(s, 2) ? block : 4, first + skipped, stride, &is));

  PetscCall(VecGetSubVector(v, is, &other));
  PetscCall(RecordBlockSize(other, s->result));
  PetscCall(VecRestoreSubVector(v, is, &other));
  PetscCall(VecCreateLocalVector(v, &other));
  PetscCall(RecordBlockSize(other, s->result + 1));
  PetscCall(VecDestroy(&other));
  PetscCall(VecDuplicate(v, &other));
  PetscCall(RecordBlockSize(other, s->result + 2));

  PetscCall(VecDestroy(&other));
  PetscCall(VecDestroy(&v));
  PetscCall(ISDestroy(&is));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The flags are set on the host, and must outlast the change of type and a duplicate. */
static PetscErrorCode CreateWithFlags(Step *s, Vec *v)
{
  Vec first;
  PetscFunctionBeginUser;
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, s->n, s->N, &first));
  PetscCall(VecSetOption(first, VEC_IGNORE_NEGATIVE_INDICES, PETSC_TRUE));
  PetscCall(VecSetOption(first, VEC_IGNORE_OFF_PROC_ENTRIES, Draw(s, 3) ? PETSC_FALSE : PETSC_TRUE));
  if (s->ours) PetscCall(VecSetType(first, VECHIP));
  PetscCall(VecDuplicate(first, v));
  PetscCall(VecDestroy(&first));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetValuesCOO(Step *s, Vec v, Vec values)
{
  const InsertMode mode = Draw(s, 2) ? ADD_VALUES : INSERT_VALUES;
  const int on_device = Draw(s, 3) && s->ours;
  const PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(on_device ? VecHIPGetArrayRead(values, &array) : VecGetArrayRead(values, &array));
  const PetscInt64 before = Counter("host reads of vectors") + Counter("host fallbacks");
  PetscCall(VecSetValuesCOO(v, array, mode));
  Expect(!on_device || Counter("host reads of vectors") + Counter("host fallbacks") == before, "COO left the device");
  PetscCall(on_device ? VecHIPRestoreArrayRead(values, &array) : VecRestoreArrayRead(values, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With negative, repeated and remote indices. */
static PetscErrorCode AssembleWithFlags(Step *s)
{
  PetscInt count, *indices;
  const PetscScalar *array;
  Vec v, values;
  PetscFunctionBeginUser;
  PetscCall(CreateWithFlags(s, &v));
  PetscCall(VecCopy(s->x, v));
  PetscCall(DrawIndices(s, s->N, &count, &indices));
  for (PetscInt i = 0; i < count; i += 5) indices[i] = -1;
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, count, &values));
  PetscCall(FillOnHost(values, s->seed));
  if (s->ours) PetscCall(VecSetType(values, VECHIP));

  PetscCall(VecSetPreallocationCOO(v, count, indices));
  PetscCall(SetValuesCOO(s, v, values));
  PetscCall(VecScale(v, 0.5));
  PetscCall(VecGetArrayRead(values, &array));
  PetscCall(VecSetValues(v, count, indices, array, ADD_VALUES));
  PetscCall(VecRestoreArrayRead(values, &array));
  PetscCall(VecAssemblyBegin(v));
  PetscCall(VecAssemblyEnd(v));

  PetscCall(VecCopy(v, s->y));
  PetscCall(VecDestroy(&values));
  PetscCall(VecDestroy(&v));
  PetscCall(PetscFree(indices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const Operation ArrayOperations[] = {{"VisibleArray", VisibleArray},
                                     {"VisibleArray", VisibleArray},
                                     {"VisibleArray", VisibleArray},
                                     {"DivideByZeros", DivideByZeros},
                                     {"BlockSizes", BlockSizes},
                                     {"AssembleWithFlags", AssembleWithFlags},
                                     {NULL, NULL}};
