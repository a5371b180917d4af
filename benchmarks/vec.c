/* -mode vec: the vector kernels of a Krylov method, against the copy bandwidth. */
#include "reference.h"

#include <petsc/private/petscimpl.h>

enum { ENTRIES, TIME, BANDWIDTH, SHARE, COLUMNS };
static const Column columns[COLUMNS] = {
    [ENTRIES] = {"entries", NULL, 0},
    [TIME] = {"call_us", "call us", 1},
    [BANDWIDTH] = {"gb_per_s", "GB/s", 0},
    [SHARE] = {"percent_of_copy", "% copy", 1},
};

enum { FEW = 4, MANY = 16, POOL = MANY + 2 };

typedef enum {
  DOT,
  NORM,
  MDOT_FEW,
  MDOT_MANY,
  SCALE,
  AXPY,
  AYPX,
  AXPBY,
  AXPBYPCZ,
  MAXPY_FEW,
  MAXPY_MANY,
  WAXPY,
  POINTWISE,
  COPY,
  SET,
  KERNELS
} Kernel;
static const struct {
  const char *name;
  int operands, passes; /* the vectors it touches, and how often it reads or writes a whole one */
} kernels[KERNELS] = {
    [DOT] = {"VecDot", 2, 2},
    [NORM] = {"VecNorm", 1, 1},
    [MDOT_FEW] = {"VecMDot 4", FEW + 1, FEW + 1},
    [MDOT_MANY] = {"VecMDot 16", MANY + 1, MANY + 1},
    [SCALE] = {"VecScale", 1, 2},
    [AXPY] = {"VecAXPY", 2, 3},
    [AYPX] = {"VecAYPX", 2, 3},
    [AXPBY] = {"VecAXPBY", 2, 3},
    [AXPBYPCZ] = {"VecAXPBYPCZ", 3, 4},
    [MAXPY_FEW] = {"VecMAXPY 4", FEW + 1, FEW + 2},
    [MAXPY_MANY] = {"VecMAXPY 16", MANY + 1, MANY + 2},
    [WAXPY] = {"VecWAXPY", 3, 3},
    [POINTWISE] = {"VecPointwiseMult", 3, 3},
    [COPY] = {"VecCopy", 2, 2},
    [SET] = {"VecSet", 1, 1},
};

typedef struct {
  Vec vector[POOL], sums; /* `sums` wraps `sum` */
  PetscScalar sum[MANY];
  Kernel kernel;
  int next;
} Pool;

/* Each call takes the next vectors of the pool, so none is still in a cache. It writes to the first of them. */
static PetscErrorCode Call(void *context)
{
  Pool *pool = context;
  const int operands = kernels[pool->kernel].operands;
  const PetscScalar a = 0.125, b = -0.875;
  PetscScalar weights[MANY];
  PetscReal norm = 0;
  Vec v[POOL] = {0};
  PetscFunctionBeginUser;
  for (int k = 0; k < operands; k++) v[k] = pool->vector[(pool->next + k) % POOL];
  for (int k = 0; k < MANY; k++) weights[k] = (PetscReal)(k % 2 ? k + 1 : -k - 1) / 1024;
  pool->next = (pool->next + operands) % POOL;
  /* PETSc answers VecNorm() from its cache while a vector's state is the same. */
  PetscCall(PetscObjectStateIncrease((PetscObject)v[0]));
  switch (pool->kernel) {
  case DOT: PetscCall(VecDot(v[0], v[1], pool->sum)); break;
  case NORM:
    PetscCall(VecNorm(v[0], NORM_2, &norm));
    pool->sum[0] = norm;
    break;
  case MDOT_FEW:
  case MDOT_MANY: PetscCall(VecMDot(v[0], operands - 1, v + 1, pool->sum)); break;
  case SCALE: PetscCall(VecScale(v[0], b)); break;
  case AXPY: PetscCall(VecAXPY(v[0], a, v[1])); break;
  case AYPX: PetscCall(VecAYPX(v[0], a, v[1])); break;
  case AXPBY: PetscCall(VecAXPBY(v[0], a, b, v[1])); break;
  case AXPBYPCZ: PetscCall(VecAXPBYPCZ(v[0], a, -a, b, v[1], v[2])); break;
  case MAXPY_FEW:
  case MAXPY_MANY: PetscCall(VecMAXPY(v[0], operands - 1, weights, v + 1)); break;
  case WAXPY: PetscCall(VecWAXPY(v[0], a, v[1], v[2])); break;
  case POINTWISE: PetscCall(VecPointwiseMult(v[0], v[1], v[2])); break;
  case COPY: PetscCall(VecCopy(v[1], v[0])); break;
  default: PetscCall(VecSet(v[0], a));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreatePool(VecType type, PetscInt n, uint64_t seed, Pool *pool)
{
  PetscFunctionBeginUser;
  *pool = (Pool){0};
  for (int k = 0; k < POOL; k++) {
    PetscCall(VecCreate(PETSC_COMM_SELF, &pool->vector[k]));
    PetscCall(VecSetSizes(pool->vector[k], n, n));
    PetscCall(VecSetType(pool->vector[k], type));
    PetscCall(FillRandom(pool->vector[k], seed * POOL + (uint64_t)k));
  }
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, MANY, pool->sum, &pool->sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyPool(Pool *pool)
{
  PetscFunctionBeginUser;
  for (int k = 0; k < POOL; k++) PetscCall(VecDestroy(&pool->vector[k]));
  PetscCall(VecDestroy(&pool->sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Check(Kernel kernel, Pool *device, Pool *host, Row *row)
{
  PetscFunctionBeginUser;
  device->kernel = host->kernel = kernel;
  device->next = host->next = 0;
  PetscCall(Call(device));
  PetscCall(Call(host));
  PetscCall(PetscObjectStateIncrease((PetscObject)host->sums));
  if (kernel <= MDOT_MANY) PetscCall(CheckClose(device->sums, host->sums, row));
  else PetscCall(CheckClose(device->vector[0], host->vector[0], row));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunVec(const Settings *settings, Report *report)
{
  const PetscInt n = (PetscInt)fmin(fmax(1e7 * settings->size.scale, 1), INT32_MAX);
  Pool device, host;
  Row *row[KERNELS];
  PetscFunctionBeginUser;
  report->column = columns;
  report->columns = COLUMNS;
  report->charted = TIME;
  Progress(settings, "vectors", "checking");
  PetscCall(CreatePool("hip", n, settings->size.seed, &device));
  PetscCall(CreatePool(VECSEQ, n, settings->size.seed, &host));
  for (Kernel kernel = 0; kernel < KERNELS; kernel++) {
    PetscCall(ReportAdd(report, "vectors", kernels[kernel].name, &row[kernel]));
    PetscCall(Check(kernel, &device, &host, row[kernel]));
  }
  Progress(settings, "vectors", "timing");
  for (device.kernel = 0; device.kernel < KERNELS; device.kernel++) {
    const double bytes = kernels[device.kernel].passes * (double)n * sizeof(PetscScalar);
    double *value = row[device.kernel]->value, seconds;
    PetscCall(TimeCalls(settings, Call, &device, &seconds));
    value[ENTRIES] = (double)n;
    value[TIME] = 1e6 * seconds;
    value[BANDWIDTH] = bytes / seconds / 1e9;
    value[SHARE] = 100 * bytes / seconds / settings->copy_bandwidth;
  }
  PetscCall(DestroyPool(&device));
  PetscCall(DestroyPool(&host));
  Progress(settings, NULL, NULL);
  printf("\nvectors: %" PetscInt_FMT " entries\n", n);
  ReportPrint(report);
  PetscFunctionReturn(PETSC_SUCCESS);
}
