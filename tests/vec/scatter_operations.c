/* Scatters. */
#include "model.h"

static InsertMode DrawMode(Step *s)
{
  static const InsertMode modes[] = {INSERT_VALUES, ADD_VALUES, MAX_VALUES, MIN_VALUES};
  return modes[Draw(s, PetscDefined(USE_COMPLEX) ? 2 : 4)];
}

static PetscErrorCode Move(VecScatter scatter, Vec from, Vec to, InsertMode mode, ScatterMode direction)
{
  PetscFunctionBeginUser;
  PetscCall(VecScatterBegin(scatter, from, to, mode, direction));
  PetscCall(VecScatterEnd(scatter, from, to, mode, direction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Entry i goes to entry (shift - i) mod N, for all entries or half of each rank's. */
static PetscErrorCode Permutation(Step *s)
{
  const PetscInt count = s->n / (1 + Draw(s, 2)), shift = s->N + Draw(s, 100);
  PetscInt *targets;
  VecScatter scatter;
  IS from, to;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(count, &targets));
  for (PetscInt i = 0; i < count; i++) targets[i] = (shift - s->first - i) % s->N;
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, count, s->first, 1, &from));
  PetscCall(ISCreateGeneral(PETSC_COMM_WORLD, count, targets, PETSC_OWN_POINTER, &to));
  PetscCall(VecScatterCreate(s->x, from, s->y, to, &scatter));
  PetscCall(Move(scatter, s->x, s->y, DrawMode(s), SCATTER_FORWARD));
  PetscCall(Move(scatter, s->y, s->z, DrawMode(s), SCATTER_REVERSE));
  PetscCall(Move(scatter, s->z, s->x, DrawMode(s), SCATTER_FORWARD));
  PetscCall(VecScatterDestroy(&scatter));
  PetscCall(ISDestroy(&from));
  PetscCall(ISDestroy(&to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DrawIndices(Step *s, PetscInt range, PetscInt *count, PetscInt **indices)
{
  uint64_t seed = s->seed + 977 * (uint64_t)PetscGlobalRank;
  PetscFunctionBeginUser;
  *count = range ? random_below(&seed, 40) : 0;
  PetscCall(PetscMalloc1(*count, indices));
  for (PetscInt i = 0; i < *count; i++) (*indices)[i] = random_below(&seed, (int)range);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Into a sequential vector of either kind, by entries or by blocks, and back. */
static PetscErrorCode Gather(Step *s)
{
  const PetscInt block = 1 + Draw(s, 3);
  PetscInt count, *indices;
  VecScatter scatter;
  Vec local;
  IS is;
  PetscFunctionBeginUser;
  PetscCall(DrawIndices(s, s->N / block, &count, &indices));
  PetscCall(ISCreateBlock(PETSC_COMM_SELF, block, count, indices, PETSC_OWN_POINTER, &is));
  PetscCall(VecCreate(PETSC_COMM_SELF, &local));
  PetscCall(VecSetSizes(local, count * block, count * block));
  PetscCall(VecSetType(local, Draw(s, 4) ? s->type : VECSEQ));
  PetscCall(VecScatterCreate(s->x, is, local, NULL, &scatter));
  PetscCall(Move(scatter, s->x, local, DrawMode(s), SCATTER_FORWARD));
  PetscCall(VecScale(local, s->a));
  /* Entries with one index have one value, so it does not matter which of them is inserted last. */
  PetscCall(Move(scatter, local, s->y, DrawMode(s), SCATTER_REVERSE));
  PetscCall(VecScatterDestroy(&scatter));
  PetscCall(VecDestroy(&local));
  PetscCall(ISDestroy(&is));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ToAllOrZero(Step *s)
{
  VecScatter scatter;
  Vec whole;
  PetscFunctionBeginUser;
  PetscCall(Draw(s, 2) ? VecScatterCreateToAll(s->x, &scatter, &whole)
                       : VecScatterCreateToZero(s->x, &scatter, &whole));
  PetscCall(Move(scatter, s->x, whole, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(Move(scatter, whole, s->y, ADD_VALUES, SCATTER_REVERSE));
  PetscCall(VecScatterDestroy(&scatter));
  PetscCall(VecDestroy(&whole));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One half of x is changed, on either side, while entries travel into the other or its array is lent out. */
static PetscErrorCode TwoHalves(Step *s)
{
  const PetscInt half = s->n / 2;
  const int lent = Draw(s, 3) == 0;
  VecScatter scatter;
  Vec part[2], local;
  IS is[2], from;
  PetscFunctionBeginUser;
  for (int h = 0; h < 2; h++) {
    PetscCall(ISCreateStride(PETSC_COMM_WORLD, half, s->first + h * half, 1, is + h));
    PetscCall(VecGetSubVector(s->x, is[h], part + h));
  }
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, half, half ? s->N - 1 - s->first : 0, -1, &from));
  PetscCall(VecScatterCreate(s->y, from, part[0], NULL, &scatter));
  PetscCall(VecCreateSeq(PETSC_COMM_SELF, half, &local));
  PetscCall(lent ? VecGetLocalVector(part[0], local)
                 : VecScatterBegin(scatter, s->y, part[0], ADD_VALUES, SCATTER_FORWARD));
  PetscCall(Draw(s, 2) ? VecShift(part[1], 1) : FillOnHost(part[1], s->seed));
  if (lent) PetscCall(VecShift(local, 2));
  PetscCall(lent ? VecRestoreLocalVector(part[0], local)
                 : VecScatterEnd(scatter, s->y, part[0], ADD_VALUES, SCATTER_FORWARD));
  for (int h = 0; h < 2; h++) {
    PetscCall(VecRestoreSubVector(s->x, is[h], part + h));
    PetscCall(ISDestroy(is + h));
  }
  PetscCall(VecDestroy(&local));
  PetscCall(VecScatterDestroy(&scatter));
  PetscCall(ISDestroy(&from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const Operation ScatterOperations[] = {{"Permutation", Permutation},
                                       {"Gather", Gather},
                                       {"TwoHalves", TwoHalves},
                                       {"ToAllOrZero", ToAllOrZero},
                                       {NULL, NULL}};
