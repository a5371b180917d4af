/* -mode ops: COO refill, numeric PtAP and ILU(0), for each type. Host aij goes first and gives the right answer. */
#include "problems.h"
#include "random.h"
#include "reference.h"
#include "vendor.h"

#include <petscpc.h>
#include <petsctime.h>

enum {
  ROWS,
  SET_UP,
  TIME,
  SPEED_UP,
  WITHOUT_COPY,
  WITH_HOST,
  WITH_HOST_SPEED_UP,
  TO_HOST,
  DOWNLOAD,
  FALLBACKS,
  COLUMNS
};
static const Column columns[COLUMNS] = {
    [ROWS] = {"rows", NULL, 0},
    [SET_UP] = {"set_up_ms", "setup ms", 1},
    [TIME] = {"call_ms", " call ms", 3},
    [SPEED_UP] = {"speed_up", "speed-up", 3},
    [WITHOUT_COPY] = {"call_without_copy_back_ms", "- copy back ms", 3},
    [WITH_HOST] = {"call_and_host_read_ms", "+ host read ms", 3},
    [WITH_HOST_SPEED_UP] = {"speed_up_with_host_read", "speed-up", 3},
    [TO_HOST] = {"mb_to_host_per_call", "MB to host", 1},
    [DOWNLOAD] = {"plain_download_ms", "plain download ms", 3},
    [FALLBACKS] = {"host_fallbacks_per_call", "fallbacks", 0},
};

typedef enum { COO, PTAP, ILU, OPS } Op;
static const char *const names[OPS] = {"coo", "ptap", "ilu"};
static const Subject host = {.label = "host aij", .type = MATSEQAIJ, .peer = PETSC_TRUE};

enum { CORNERS = 8, ELEMENT_ENTRIES = CORNERS * CORNERS };

typedef struct {
  const Settings *settings;
  const Subject *subject;
  Op op;
  PetscInt side;
  Csr a, p;
  Row *row;
  Vec expected;
  /* These belong to one subject. */
  Mat A, P, result;
  Vec x, y, coo_values;
  PetscInt *coo_rows, *coo_columns;
  PetscBool on_device;
  PC pc;
} Trial;

static int64_t CooEntries(const Trial *t)
{
  return (int64_t)(t->side - 1) * (t->side - 1) * (t->side - 1) * ELEMENT_ENTRIES;
}

/* The entries of trilinear elements, one element after the other, so most of them are repeated. */
static PetscErrorCode PrepareCoo(Trial *t)
{
  const PetscInt n = t->side, cells = n - 1;
  VecType vectors;
  PetscFunctionBeginUser;
  PetscCheck(CooEntries(t) <= CSR_INDEX_MAX, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Too many entries; lower -scale");
  PetscCall(CreateEmptyMatrix(t->subject, n * n * n, n * n * n, &t->result));
  PetscCall(MatSetFromOptions(t->result));
  PetscCall(PetscMalloc2(CooEntries(t), &t->coo_rows, CooEntries(t), &t->coo_columns));
  for (PetscInt e = 0, k = 0; e < cells * cells * cells; e++) {
    PetscInt node[CORNERS];
    for (int c = 0; c < CORNERS; c++)
      node[c] = ((e / cells / cells + c / 4) * n + e / cells % cells + c / 2 % 2) * n + e % cells + c % 2;
    for (int pair = 0; pair < ELEMENT_ENTRIES; pair++, k++) {
      t->coo_rows[k] = node[pair / CORNERS];
      t->coo_columns[k] = node[pair % CORNERS];
    }
  }
  PetscCall(GetVectorType(t->subject, t->result, &vectors));
  t->on_device = strstr(vectors, "hip") || strstr(vectors, "cuda") ? PETSC_TRUE : PETSC_FALSE;
  PetscCall(VecCreate(PETSC_COMM_SELF, &t->coo_values));
  PetscCall(VecSetSizes(t->coo_values, PETSC_DECIDE, (PetscInt)CooEntries(t)));
  PetscCall(VecSetType(t->coo_values, t->on_device ? vectors : VECSEQ));
  PetscCall(FillRandom(t->coo_values, t->settings->size.seed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refill(void *context)
{
  const Trial *t = context;
  const PetscScalar *values;
  PetscFunctionBeginUser;
  PetscCall(t->on_device ? VecHIPGetArrayRead(t->coo_values, &values) : VecGetArrayRead(t->coo_values, &values));
  PetscCall(MatSetValuesCOO(t->result, values, INSERT_VALUES));
  PetscCall(t->on_device ? VecHIPRestoreArrayRead(t->coo_values, &values)
                         : VecRestoreArrayRead(t->coo_values, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpCoo(void *context)
{
  Trial *t = context;
  PetscFunctionBeginUser;
  PetscCall(MatSetPreallocationCOO(t->result, CooEntries(t), t->coo_rows, t->coo_columns));
  PetscCall(Refill(t));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PreparePtAP(Trial *t)
{
  PetscFunctionBeginUser;
  PetscCall(CreateMatrix(t->subject, &t->a, &t->A));
  PetscCall(CreateMatrix(t->subject, &t->p, &t->P));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PtAP(void *context)
{
  Trial *t = context;
  return MatPtAP(t->A, t->P, t->result ? MAT_REUSE_MATRIX : MAT_INITIAL_MATRIX, 2, &t->result);
}

static PetscErrorCode PrepareIlu(Trial *t)
{
  PetscFunctionBeginUser;
  PetscCall(CreateMatrix(t->subject, &t->a, &t->A));
  PetscCall(RequireIlu(t->A));
  PetscCall(MatCreateVecs(t->A, &t->x, &t->y));
  PetscCall(FillRandom(t->x, t->settings->size.seed));
  PetscCall(PCCreate(PETSC_COMM_SELF, &t->pc));
  PetscCall(PCSetOperators(t->pc, t->A, t->A));
  PetscCall(PCSetType(t->pc, PCILU));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It sets the preconditioner up if need be, so the first call includes an analysis that a type puts off until then. */
static PetscErrorCode ApplyIlu(void *context)
{
  const Trial *t = context;
  return PCApply(t->pc, t->x, t->y);
}

static const struct {
  const char *title;
  double nodes; /* at scale 1 */
  PetscErrorCode (*prepare)(Trial *);
  Work set_up, call;
} ops[OPS] = {
    {"MatSetValuesCOO of trilinear elements, from values on the device", 81.0 * 81 * 81, PrepareCoo, SetUpCoo, Refill},
    {"numeric MatPtAP of a 7-point stencil and a trilinear interpolation", 129.0 * 129 * 129, PreparePtAP, PtAP, PtAP},
    {"ILU(0) solve of 3D Poisson", 161.0 * 161 * 161, PrepareIlu, ApplyIlu, ApplyIlu},
};

/* hipmat copies new values back to the host at once and PETSc's types when they are read, so this levels the two. */
static PetscErrorCode CallAndRead(void *context)
{
  const Trial *t = context;
  const PetscScalar *values;
  PetscFunctionBeginUser;
  PetscCall(ops[t->op].call(context));
  PetscCall(MatSeqAIJGetArrayRead(t->result, &values));
  PetscCall(MatSeqAIJRestoreArrayRead(t->result, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureCopyBack(Trial *t)
{
  const PetscScalar *values;
  double seconds;
  MatInfo info;
  PetscFunctionBeginUser;
  PetscCall(TimeCalls(t->settings, CallAndRead, t, &seconds));
  t->row->value[WITH_HOST] = 1e3 * seconds;
  PetscCall(MatGetInfo(t->result, MAT_LOCAL, &info));
  PetscCall(MatSeqAIJGetArrayRead(t->result, &values));
  PetscCall(
      VendorTimeTransfer(t->settings, (void *)values, (size_t)info.nz_used * sizeof *values, PETSC_FALSE, &seconds));
  PetscCall(MatSeqAIJRestoreArrayRead(t->result, &values));
  t->row->value[DOWNLOAD] = 1e3 * seconds;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CountOneCall(Trial *t)
{
  PetscInt64 bytes[2], fallbacks[2];
  PetscFunctionBeginUser;
  for (int after = 0; after < 2; after++) {
    if (after) PetscCall(ops[t->op].call(t));
    PetscCall(HipmatGetCounter("bytes to host", &bytes[after]));
    PetscCall(HipmatGetCounter("host fallbacks", &fallbacks[after]));
  }
  t->row->value[TO_HOST] = (double)(bytes[1] - bytes[0]) / 1e6;
  t->row->value[FALLBACKS] = (double)(fallbacks[1] - fallbacks[0]);
  double least = INFINITY;
  for (int repeat = 0; bytes[1] > bytes[0] && repeat < t->settings->batches; repeat++) {
    PetscLogDouble time[2];
    PetscInt64 copying[2];
    for (int after = 0; after < 2; after++) {
      if (after) PetscCall(ops[t->op].call(t));
      PetscCall(HipmatSynchronize());
      PetscCall(PetscTime(&time[after]));
      PetscCall(HipmatGetCounter("microseconds in large copies to host", &copying[after]));
    }
    least = PetscMin(least, 1e3 * (time[1] - time[0]) - 1e-3 * (double)(copying[1] - copying[0]));
    t->row->value[WITHOUT_COPY] = least;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Measure(void *context)
{
  Trial *t = context;
  const bool is_host = t->subject == &host;
  PetscBool aij = PETSC_FALSE;
  double set_up, call;
  PetscFunctionBeginUser;
  PetscCall(ops[t->op].prepare(t));
  PetscCall(TimeOnce(ops[t->op].set_up, t, &set_up));
  PetscCall(is_host ? TimeOnce(ops[t->op].call, t, &call) : TimeCalls(t->settings, ops[t->op].call, t, &call));
  t->row->value[SET_UP] = 1e3 * set_up;
  t->row->value[TIME] = 1e3 * call;
  if (!t->subject->peer) PetscCall(CountOneCall(t));
  if (t->result) {
    PetscCall(IsAij(t->result, &aij));
    if (aij && !is_host) PetscCall(MeasureCopyBack(t));
    PetscCall(MatCreateVecs(t->result, &t->x, &t->y));
    PetscCall(FillRandom(t->x, t->settings->size.seed));
    PetscCall(MatMult(t->result, t->x, t->y));
  }
  if (is_host) {
    t->expected = t->y;
    t->y = NULL;
  } else PetscCall(CheckClose(t->y, t->expected, t->row));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureSubject(Trial *t, const Subject *subject, Report *report)
{
  PetscFunctionBeginUser;
  t->subject = subject;
  Progress(t->settings, names[t->op], subject->label);
  PetscCall(ReportAdd(report, names[t->op], subject->label, &t->row));
  t->row->peer = subject != &host && subject->peer ? PETSC_TRUE : PETSC_FALSE;
  t->row->value[ROWS] = pow((double)t->side, 3);
  PetscCall(subject == &host ? Measure(t) : Attempt(Measure, t, t->row));
  PetscCall(PCDestroy(&t->pc));
  PetscCall(PetscFree2(t->coo_rows, t->coo_columns));
  PetscCall(VecDestroy(&t->coo_values));
  PetscCall(VecDestroy(&t->x));
  PetscCall(VecDestroy(&t->y));
  PetscCall(MatDestroy(&t->result));
  PetscCall(MatDestroy(&t->P));
  PetscCall(MatDestroy(&t->A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureOp(const Settings *settings, Op op, Report *report)
{
  Trial t = {.settings = settings, .op = op, .side = MultigridSide(ops[op].nodes * settings->size.scale, NULL)};
  PetscFunctionBeginUser;
  if (op != COO) PetscCall(MakePoisson(t.side, &t.a));
  if (op == PTAP) {
    random_fill(settings->size.seed, t.a.value, csr_entries(&t.a));
    PetscCall(MakeInterpolation(t.side, &t.p));
  }
  PetscCall(MeasureSubject(&t, &host, report));
  for (PetscInt s = 0; s < settings->subjects; s++) PetscCall(MeasureSubject(&t, &settings->subject[s], report));
  PetscCall(VecDestroy(&t.expected));
  csr_free(&t.a);
  csr_free(&t.p);
  Progress(settings, NULL, NULL);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunOps(const Settings *settings, Report *report)
{
  const Settings brief = WarmUpSettings(settings);
  PetscBool chosen[OPS];
  PetscFunctionBeginUser;
  report->column = columns;
  report->columns = COLUMNS;
  report->charted = TIME;
  PetscCall(Choose("-op", names, OPS, PETSC_TRUE, chosen));
  for (Op op = 0; op < OPS; op++) {
    Report unused = {0};
    if (!chosen[op]) continue;
    if (!HM_BACKEND_EMU) PetscCall(MeasureOp(&brief, op, &unused));
    PetscCall(ReportDestroy(&unused));
    PetscCall(MeasureOp(settings, op, report));
    printf("\n%s: %s; %.0f rows\n", names[op], ops[op].title, report->row[report->printed]->value[ROWS]);
    ReportSpeedUps(report, TIME, SPEED_UP);
    ReportSpeedUps(report, WITH_HOST, WITH_HOST_SPEED_UP);
    ReportPrint(report);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
