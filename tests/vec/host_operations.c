/* What reaches the entries through the host. */
#include "model.h"

static PetscErrorCode Fill(Step *s) { return FillOnHost(s->x, s->seed); }

static PetscErrorCode EditArray(Step *s)
{
  PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(VecGetArray(s->x, &array));
  for (PetscInt i = 0; i < s->n; i += 2) array[i] += s->a;
  PetscCall(VecRestoreArray(s->x, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Other operations use the vector while its array is out. */
static PetscErrorCode HoldArray(Step *s)
{
  const int kind = Draw(s, 3);
  PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(kind == 0   ? VecGetArray(s->x, &array)
            : kind == 1 ? VecGetArrayWrite(s->x, &array)
                        : VecGetArrayAndMemType(s->x, &array, NULL));
  PetscCall(Draw(s, 2) ? VecZeroEntries(s->x) : VecCopy(s->z, s->x));
  if (Draw(s, 2)) PetscCall(VecSetType(s->x, s->type));
  for (int round = 0; round < 2; round++) {
    for (PetscInt i = round; i < s->n; i += 2) array[i] += s->a;
    PetscCall(VecDot(s->x, s->z, s->result + round));
    if (Draw(s, 2)) PetscCall(VecAXPY(s->x, s->b, s->y));
  }
  if (s->n) s->result[2] = array[s->n - 1];
  PetscCall(kind == 0   ? VecRestoreArray(s->x, &array)
            : kind == 1 ? VecRestoreArrayWrite(s->x, &array)
                        : VecRestoreArrayAndMemType(s->x, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetValues(Step *s)
{
  const InsertMode mode = Draw(s, 2) ? ADD_VALUES : INSERT_VALUES;
  PetscFunctionBeginUser;
  for (int k = 0; s->N && k < 3; k++) PetscCall(VecSetValue(s->x, Draw(s, (int)s->N), s->a, mode));
  PetscCall(VecAssemblyBegin(s->x));
  PetscCall(VecAssemblyEnd(s->x));
  if (s->n) PetscCall(VecGetValues(s->y, 1, &s->first, s->result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StrideNorm(Step *s)
{
  PetscReal stride_norm;
  PetscFunctionBeginUser;
  PetscCall(VecStrideNorm(s->z, 0, NORM_1, &stride_norm));
  s->result[0] = stride_norm;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PlaceAndReset(Step *s)
{
  PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(VecGetArray(s->y, &array));
  PetscCall(VecPlaceArray(s->x, array));
  if (Draw(s, 2)) PetscCall(VecSetType(s->x, s->type));
  PetscCall(VecAXPY(s->x, s->a, s->z));
  PetscCall(VecResetArray(s->x));
  PetscCall(VecRestoreArray(s->y, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Replace(Step *s)
{
  PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(s->n, &array));
  for (PetscInt i = 0; i < s->n; i++) array[i] = s->a + (PetscReal)(i % 3);
  PetscCall(VecReplaceArray(s->x, array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetTypeAgain(Step *s) { return s->ours ? VecSetType(s->x, VECHIP) : PETSC_SUCCESS; }

static PetscErrorCode WithHostVector(Step *s)
{
  Vec host;
  PetscFunctionBeginUser;
  PetscCall(VecCreateMPI(PETSC_COMM_WORLD, s->n, s->N, &host));
  PetscCall(VecCopy(s->x, host));
  PetscCall(VecAXPY(host, s->a, s->y));
  PetscCall(VecAXPY(s->y, s->b, host));
  PetscCall(VecDot(s->z, host, s->result));
  PetscCall(VecDot(host, s->y, s->result + 1));
  PetscCall(Draw(s, 2) ? VecSwap(s->x, host) : VecSwap(host, s->x));
  PetscCall(VecCopy(host, s->z));
  PetscCall(VecDestroy(&host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode HostLocalVector(Step *s)
{
  Vec local;
  PetscFunctionBeginUser;
  PetscCall(Draw(s, 2) ? VecCreateSeq(PETSC_COMM_SELF, s->n, &local)
                       : VecCreateSeqWithArray(PETSC_COMM_SELF, 1, s->n, NULL, &local));
  PetscCall(VecGetLocalVector(s->x, local));
  PetscCall(VecShift(local, s->a));
  PetscCall(VecRestoreLocalVector(s->x, local));
  PetscCall(VecDestroy(&local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SubVectorOnHost(Step *s)
{
  Vec part;
  IS is;
  PetscFunctionBeginUser;
  PetscCall(ISCreateStride(PETSC_COMM_WORLD, s->n / 2, s->first + s->n % 2, 1 + Draw(s, 2), &is));
  PetscCall(VecGetSubVector(s->x, is, &part));
  if (Draw(s, 2)) PetscCall(VecSetType(part, s->type));
  PetscCall(VecSum(part, s->result));
  if (Draw(s, 2)) PetscCall(FillOnHost(part, s->seed));
  if (Draw(s, 2)) PetscCall(VecScale(part, s->a));
  PetscCall(VecRestoreSubVector(s->x, is, &part));
  PetscCall(ISDestroy(&is));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const Operation HostOperations[] = {{"Fill", Fill},
                                    {"EditArray", EditArray},
                                    {"HoldArray", HoldArray},
                                    {"SetValues", SetValues},
                                    {"StrideNorm", StrideNorm},
                                    {"PlaceAndReset", PlaceAndReset},
                                    {"Replace", Replace},
                                    {"SetTypeAgain", SetTypeAgain},
                                    {"WithHostVector", WithHostVector},
                                    {"HostLocalVector", HostLocalVector},
                                    {"SubVectorOnHost", SubVectorOnHost},
                                    {NULL, NULL}};
