/* Ghosted vectors, made in each order that PETSc allows. */
#include "model.h"

typedef struct {
  Vec v;
  PetscInt count, *indices;
  PetscScalar *array; /* the user's own, if any */
  PetscBool lent;     /* the vector still stands on that */
} Ghosted;

static PetscErrorCode Update(Vec v, InsertMode mode, ScatterMode direction)
{
  PetscFunctionBeginUser;
  PetscCall(VecGhostUpdateBegin(v, mode, direction));
  PetscCall(VecGhostUpdateEnd(v, mode, direction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Duplicate(Ghosted *g)
{
  Vec *v = &g->v, *copies;
  PetscFunctionBeginUser;
  g->lent = PETSC_FALSE;
  PetscCall(VecDuplicateVecs(*v, 2, &copies));
  PetscCall(VecDestroy(v));
  PetscCall(VecDuplicate(copies[1], v));
  PetscCall(VecDestroyVecs(2, &copies));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It ends up with the entries of x, ghosts included. Those that it has when it gets its type must outlast that. */
static PetscErrorCode Create(Step *s, Ghosted *g)
{
  enum { TYPE_FIRST, GHOSTS_FIRST, CREATE_GHOST, WITH_ARRAY, WAYS };
  const int way = Draw(s, WAYS);
  Vec local, other;
  PetscFunctionBeginUser;
  PetscCall(DrawIndices(s, s->N, &g->count, &g->indices));
  PetscCall(PetscCalloc1(way == WITH_ARRAY ? s->n + g->count : 0, &g->array));
  g->lent = way == WITH_ARRAY ? PETSC_TRUE : PETSC_FALSE;
  if (way >= CREATE_GHOST) {
    PetscCall(VecCreateGhostWithArray(PETSC_COMM_WORLD, s->n, s->N, g->count, g->indices, g->array, &g->v));
  } else {
    PetscCall(VecCreate(PETSC_COMM_WORLD, &g->v));
    PetscCall(VecSetSizes(g->v, s->n, s->N));
    PetscCall(VecSetType(g->v, s->ours && way == TYPE_FIRST ? VECMPIHIP : VECMPI));
    PetscCall(VecDuplicate(s->x, &other)); /* so that it is not the newest vector */
    if (Draw(s, 2)) PetscCall(VecMPISetGhost(g->v, 0, NULL));
    PetscCall(VecMPISetGhost(g->v, g->count, g->indices));
    PetscCall(VecDestroy(&other));
  }
  if (Draw(s, 3) == 0) PetscCall(Duplicate(g));
  PetscCall(VecCopy(s->x, g->v));
  PetscCall(Update(g->v, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecGhostGetLocalForm(g->v, &local));
  for (int times = (way != TYPE_FIRST) + Draw(s, 2); s->ours && times; times--) PetscCall(VecSetType(g->v, VECHIP));
  PetscCall(VecSum(local, s->result + MOST_TERMS - 1));
  PetscCall(VecGhostRestoreLocalForm(g->v, &local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Every entry, ghosts too, goes into y. */
static PetscErrorCode Finish(Step *s, Ghosted *g)
{
  PetscFunctionBeginUser;
  PetscCall(Update(g->v, ADD_VALUES, SCATTER_REVERSE));
  PetscCall(VecCopy(g->v, s->y));
  for (PetscInt i = 0; g->lent && i < s->n + g->count; i++) s->result[MOST_TERMS - 2] += g->array[i];
  PetscCall(VecDestroy(&g->v));
  PetscCall(PetscFree(g->indices));
  PetscCall(PetscFree(g->array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GhostsOnTheDevice(Step *s)
{
  Ghosted g;
  Vec local;
  PetscFunctionBeginUser;
  PetscCall(Create(s, &g));
  if (Draw(s, 2)) PetscCall(Duplicate(&g));
  PetscCall(VecWAXPY(g.v, 2, s->x, s->z));
  const PetscInt64 reads = Counter("host reads of vectors"), fallbacks = Counter("host fallbacks");
  const PetscInt64 scatters = Counter("device scatters");
  PetscCall(Update(g.v, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecGhostGetLocalForm(g.v, &local));
  PetscCall(VecShift(local, s->a));
  PetscCall(VecGhostRestoreLocalForm(g.v, &local));
  Expect(!s->ours || g.lent ||
             (Counter("host reads of vectors") == reads && Counter("host fallbacks") == fallbacks &&
              Counter("device scatters") == scatters + 1),
         "A ghost update left the device");
  Step inner = *s;
  inner.y = inner.all[1] = g.v;
  PetscCall(DrawOperation(&inner.seed, DeviceOperations)->run(&inner));
  PetscCall(PetscArraycpy(s->result, inner.result, MOST_TERMS - 1));
  PetscCall(Finish(s, &g));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The array is taken before the update or during it, and read after it. */
static PetscErrorCode GhostsReachAHeldArray(Step *s)
{
  const int during = Draw(s, 2);
  const PetscScalar *entries;
  Ghosted g;
  Vec local;
  PetscFunctionBeginUser;
  PetscCall(Create(s, &g));
  PetscCall(VecAXPY(g.v, 1, s->z));
  PetscCall(VecGhostGetLocalForm(g.v, &local));
  if (!during) PetscCall(VecGetArrayRead(local, &entries));
  PetscCall(VecGhostUpdateBegin(g.v, INSERT_VALUES, SCATTER_FORWARD));
  if (during) PetscCall(VecGetArrayRead(local, &entries));
  PetscCall(VecGhostUpdateEnd(g.v, INSERT_VALUES, SCATTER_FORWARD));
  for (PetscInt i = 0; i < g.count; i++) s->result[i] = entries[s->n + i];
  PetscCall(VecRestoreArrayRead(local, &entries));
  PetscCall(VecGhostRestoreLocalForm(g.v, &local));
  PetscCall(Finish(s, &g));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GhostsInAPlacedArray(Step *s)
{
  PetscScalar *placed;
  Ghosted g;
  PetscFunctionBeginUser;
  PetscCall(Create(s, &g));
  PetscCall(PetscCalloc1(s->n + g.count + 1, &placed));
  PetscCall(VecScale(g.v, 2));
  PetscCall(VecPlaceArray(g.v, placed));
  PetscCall(VecAXPY(g.v, 1, s->z));
  PetscCall(Update(g.v, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecResetArray(g.v));
  for (PetscInt i = 0; i < g.count; i++) s->result[i] = placed[s->n + i];
  PetscCall(PetscFree(placed));
  PetscCall(Finish(s, &g));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The array is a column of a wider one, with no room for ghosts. */
static PetscErrorCode GhostedInAShortArray(Step *s)
{
  PetscScalar *columns;
  Ghosted g;
  PetscFunctionBeginUser;
  PetscCall(Create(s, &g));
  PetscCall(PetscCalloc1(s->n + g.count + 1, &columns));
  PetscCall(VecPlaceArray(g.v, columns));
  PetscCall(VecAXPY(g.v, 1, s->z));
  for (PetscInt i = 0; i < g.count; i++) columns[s->n + i] = 7;
  PetscCall(VecScale(g.v, 2));
  PetscCall(VecResetArray(g.v));
  for (PetscInt i = 0; i < s->n + g.count; i++) s->result[i % 2] += columns[i];
  PetscCall(PetscFree(columns));
  PetscCall(Finish(s, &g));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LocalFormAlonePlaced(Step *s)
{
  PetscScalar *placed;
  Ghosted g;
  Vec local;
  PetscFunctionBeginUser;
  PetscCall(Create(s, &g));
  PetscCall(PetscCalloc1(s->n + g.count + 1, &placed));
  PetscCall(VecScale(g.v, 2));
  PetscCall(VecGhostGetLocalForm(g.v, &local));
  PetscCall(VecPlaceArray(local, placed));
  PetscCall(VecAXPY(g.v, 1, s->z));
  PetscCall(Update(g.v, ADD_VALUES, SCATTER_FORWARD));
  PetscCall(VecSum(local, s->result));
  PetscCall(VecResetArray(local));
  PetscCall(VecSum(local, s->result + 1));
  PetscCall(VecGhostRestoreLocalForm(g.v, &local));
  PetscCall(PetscFree(placed));
  PetscCall(Finish(s, &g));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As in an assembly: the local array is out while the global form is zeroed. A rank whose cached norm differed from
   the others' would wait alone for the second. */
static PetscErrorCode AssembleIntoGhosts(Step *s)
{
  PetscScalar *entries;
  PetscReal norm;
  Ghosted g;
  Vec local;
  PetscFunctionBeginUser;
  PetscCall(Create(s, &g));
  if (s->ours) PetscCall(VecSetType(g.v, VECHIP));
  PetscCall(VecNorm(g.v, NORM_2, &norm));
  PetscCall(Update(g.v, INSERT_VALUES, SCATTER_FORWARD));
  PetscCall(VecGhostGetLocalForm(g.v, &local));
  PetscCall(VecNorm(g.v, NORM_2, &norm));
  PetscCall(VecGetArray(local, &entries));
  PetscCall(VecSet(g.v, 0));
  for (PetscInt i = 0; i < s->n + g.count; i++) entries[i] += s->a;
  PetscCall(VecRestoreArray(local, &entries));
  PetscCall(VecGhostRestoreLocalForm(g.v, &local));
  s->result[0] = norm;
  PetscCall(Finish(s, &g));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const Operation GhostOperations[] = {{"GhostsOnTheDevice", GhostsOnTheDevice},
                                     {"GhostsReachAHeldArray", GhostsReachAHeldArray},
                                     {"GhostsInAPlacedArray", GhostsInAPlacedArray},
                                     {"GhostedInAShortArray", GhostedInAShortArray},
                                     {"LocalFormAlonePlaced", LocalFormAlonePlaced},
                                     {"AssembleIntoGhosts", AssembleIntoGhosts},
                                     {NULL, NULL}};
