/* Replaces: the solve of the Krylov methods ibcgs and fbcgsr, by one that first takes out their vectors' arrays.
   PETSc's own device vectors go on computing on the device even then, so host vectors on those arrays stand in.
   Why: they restore each array at once and go on using the pointer, which no vector can see.
   Without it: their loops and the device's operations work on different copies, and they report a wrong solution. */
#include "petsc/hooks/vec_hooks.h"
#include "petsc/vec/vec.h"

#include <petsc/private/kspimpl.h>

enum { IBCGS, FBCGSR, METHODS };
static struct {
  KSPType type;
  PetscErrorCode (*create)(KSP), (*solve)(KSP);
} parents[METHODS] = {{.type = KSPIBCGS}, {.type = KSPFBCGSR}};

/* Vector -2 is the right-hand side, and -1 the solution. */
enum { FIRST = -2 };
static Vec *PlaceOf(KSP ksp, PetscInt i)
{
  if (i >= 0) return ksp->work + i;
  return i == FIRST ? &ksp->vec_rhs : &ksp->vec_sol;
}

static hm_access AccessTo(PetscInt i) { return i == FIRST ? HM_READ : HM_READ_WRITE; }

/* They refuse a vector that is not "native", which a standard one denies here while its array is out. */
static PetscErrorCode SolveAsNative(KSP ksp, int method)
{
  Vec b = ksp->vec_rhs;
  const PetscBool native = b->petscnative;
  PetscBool standard;
  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)b, &standard, VECSEQ, VECMPI, ""));
  if (standard) b->petscnative = PETSC_TRUE;
  const PetscErrorCode error = parents[method].solve(ksp);
  b->petscnative = native;
  PetscFunctionReturn(error);
}

typedef struct {
  Vec v; /* NULL for a host vector, which needs nothing */
  PetscScalar *array;
} Held;

/* One that is bound to the host counts too, as PETSc's other device vectors still write to its device array. */
static bool IsPetscsOnDevice(Vec v)
{
  const VecType *types = HmDeviceVectors()->native_type, type = ((PetscObject)v)->type_name;
  return types[0] && (!strcmp(type, types[0]) || !strcmp(type, types[1]));
}

static PetscErrorCode CreateStandIn(Vec v, const PetscScalar *array, Vec *host)
{
  MPI_Comm comm = PetscObjectComm((PetscObject)v);
  PetscInt block;
  PetscFunctionBegin;
  PetscCall(VecGetBlockSize(v, &block));
  if (((PetscObject)v)->type_name[0] == 's') PetscCall(VecCreateSeqWithArray(comm, block, v->map->n, array, host));
  else PetscCall(VecCreateMPIWithArray(comm, block, v->map->n, v->map->N, array, host));
  PetscCall(PetscObjectListDuplicate(((PetscObject)v)->olist, &((PetscObject)*host)->olist)); /* its DM */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Hold(Vec *place, hm_access access, Held *held)
{
  Vec v = *place;
  PetscFunctionBegin;
  if (HmVecIsOurs(v)) PetscCall(HmVecGetHostArray(v, access, &held->array));
  else if (!IsPetscsOnDevice(v)) PetscFunctionReturn(PETSC_SUCCESS);
  else if (access == HM_READ) PetscCall(VecGetArrayRead(v, (const PetscScalar **)&held->array));
  else PetscCall(VecGetArray(v, &held->array));
  held->v = v;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Release(Vec *place, hm_access access, Held *held)
{
  PetscFunctionBegin;
  if (*place != held->v) PetscCall(VecDestroy(place));
  *place = held->v;
  if (HmVecIsOurs(held->v)) PetscCall(HmVecRestoreHostArray(held->v, access));
  else if (access == HM_READ) PetscCall(VecRestoreArrayRead(held->v, (const PetscScalar **)&held->array));
  else PetscCall(VecRestoreArray(held->v, &held->array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(KSP ksp, int method)
{
  const bool on_device = HmVecIsOurs(ksp->vec_sol) || IsPetscsOnDevice(ksp->vec_sol);
  const PetscInt count = ksp->nwork - FIRST;
  PetscErrorCode error = PETSC_SUCCESS;
  Held *held;
  PetscFunctionBegin;
  PetscCall(PetscCalloc1(count, &held));
  for (PetscInt k = 0; k < count && !error; k++) error = Hold(PlaceOf(ksp, FIRST + k), AccessTo(FIRST + k), held + k);
  if (on_device) error = HmShareError(PetscObjectComm((PetscObject)ksp), error);
  for (PetscInt k = 0; k < count && !error; k++)
    if (held[k].v && !HmVecIsOurs(held[k].v)) error = CreateStandIn(held[k].v, held[k].array, PlaceOf(ksp, FIRST + k));

  if (!error) error = SolveAsNative(ksp, method);
  for (PetscInt k = 0; k < count; k++)
    if (held[k].v) PetscCall(Release(PlaceOf(ksp, FIRST + k), AccessTo(FIRST + k), held + k));
  PetscCall(PetscFree(held));
  PetscFunctionReturn(error);
}

static PetscErrorCode Create(KSP ksp, int method, PetscErrorCode (*solve)(KSP))
{
  PetscFunctionBegin;
  PetscCall(parents[method].create(ksp));
  parents[method].solve = ksp->ops->solve;
  ksp->ops->solve = solve;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveIBCGS(KSP ksp) { return Solve(ksp, IBCGS); }
static PetscErrorCode SolveFBCGSR(KSP ksp) { return Solve(ksp, FBCGSR); }
static PetscErrorCode CreateIBCGS(KSP ksp) { return Create(ksp, IBCGS, SolveIBCGS); }
static PetscErrorCode CreateFBCGSR(KSP ksp) { return Create(ksp, FBCGSR, SolveFBCGSR); }

PetscErrorCode HmKeptArraysRegister(void)
{
  PetscErrorCode (*const ours[])(KSP) = {CreateIBCGS, CreateFBCGSR};
  PetscFunctionBegin;
  PetscCall(KSPInitializePackage());
  for (int method = 0; method < METHODS; method++) {
    PetscCall(PetscFunctionListFind(KSPList, parents[method].type, &parents[method].create));
    PetscCall(KSPRegister(parents[method].type, ours[method]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
