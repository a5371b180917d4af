/* One number at a time, every candidate is timed on the workloads that the number decides, and the best is kept. */
#include "tune.h"

#include "problems.h"
#include "reference.h"

#include <errno.h>
#include <petscpc.h>

enum { BLOCK_THREADS, X_CACHE_SHARE, SWEEP_BLOCKS, NUMBERS };
enum { MOST_CANDIDATES = 12 };

static const struct {
  const char *option;
  double candidate[MOST_CANDIDATES];
} numbers[NUMBERS] = {
    [BLOCK_THREADS] = {"-hipmat_tune_block_threads", {64, 128, 256, 512, 1024}},
    [X_CACHE_SHARE] = {"-hipmat_tune_x_cache_share", {0.125, 0.25, 0.375, 0.5, 0.75, 1, 2, 4, 8, 16, 32}},
    [SWEEP_BLOCKS] = {"-hipmat_tune_sweep_blocks", {1, 2, 3, 4, 8}},
};

/* A multiply with a family at `size` times its usual one, or for SWEEP_BLOCKS an ILU(0) solve with a cube of `size`
   nodes at scale 1. Only an x that outgrows the cache shows when its share is set too high. */
static const struct {
  int number;
  Family family;
  double size;
  bool in_brief_run;
} plans[] = {
    {BLOCK_THREADS, STENCIL7, 1, true}, {BLOCK_THREADS, STENCIL27, 1, false}, {BLOCK_THREADS, BLOCK27, 1, false},
    {BLOCK_THREADS, MESH, 1, true},     {X_CACHE_SHARE, POWER_LAW, 1, true},  {X_CACHE_SHARE, POWER_LAW, 2, false},
    {X_CACHE_SHARE, CIRCUIT, 1, true},  {SWEEP_BLOCKS, 0, 2e6, true},         {SWEEP_BLOCKS, 0, 4e6, false},
    {SWEEP_BLOCKS, 0, 3e5, false},
};
enum { PLANS = PETSC_STATIC_ARRAY_LENGTH(plans) };

/* Times differ by about this much from run to run, so a candidate must gain more to replace the best so far. */
static const double noise = 0.005;

enum { START, BUILT_IN, TUNED, SETS, OVER_START = SETS, OVER_BUILT_IN, COLUMNS };
static const Column columns[COLUMNS] = {
    [START] = {"start_us", "start us", 1},
    [BUILT_IN] = {"built_in_us", "built-in us", 1},
    [TUNED] = {"tuned_us", "tuned us", 1},
    [OVER_START] = {"speed_up_over_start", "x start", 3},
    [OVER_BUILT_IN] = {"speed_up_over_built_in", "x built-in", 3},
};

typedef struct {
  int number;
  Mat A; /* host aij between measurements, so that each one makes its own layout */
  Vec expected, x, y;
  PC pc;
  Row *row;
} Workload;

typedef struct {
  const Settings *settings;
  Workload workload[PLANS];
  int workloads;
} Tuner;

static PetscErrorCode Apply(void *context)
{
  const Workload *w = context;
  return w->pc ? PCApply(w->pc, w->x, w->y) : MatMult(w->A, w->x, w->y);
}

static PetscErrorCode CreateOperands(const Settings *settings, Workload *w)
{
  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(w->A, &w->x, &w->y));
  PetscCall(FillRandom(w->x, settings->size.seed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSolver(Workload *w)
{
  PetscFunctionBeginUser;
  if (w->number != SWEEP_BLOCKS) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(PCCreate(PETSC_COMM_SELF, &w->pc));
  PetscCall(PCSetOperators(w->pc, w->A, w->A));
  PetscCall(PCSetType(w->pc, PCILU));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Generate(const Settings *settings, int plan, Csr *a, char name[], size_t size)
{
  PetscFunctionBeginUser;
  if (plans[plan].number == SWEEP_BLOCKS) {
    const PetscInt side = (PetscInt)fmax(cbrt(plans[plan].size * settings->size.scale), 2);
    (void)snprintf(name, size, "ILU(0) solve, %" PetscInt_FMT "^3", side);
    PetscFunctionReturn(MakePoisson(side, a));
  }

  FamilySize scaled = settings->size;
  scaled.scale *= plans[plan].size;
  (void)snprintf(name, size, "MatMult, %s%s", family_names[plans[plan].family], plans[plan].size > 1 ? ", larger" : "");
  PetscCall(MakeFamily(plans[plan].family, RANDOM_VALUES, &scaled, a));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The host's result comes first. The vectors that stay are the device's. */
static PetscErrorCode AddWorkload(Tuner *t, int plan, Report *report)
{
  static const Subject host = {.type = MATSEQAIJ};
  Workload *w = &t->workload[t->workloads++];
  char name[64];
  Csr a;
  PetscFunctionBeginUser;
  w->number = plans[plan].number;
  PetscCall(Generate(t->settings, plan, &a, name, sizeof name));
  Progress(t->settings, name, "preparing");
  PetscCall(ReportAdd(report, numbers[w->number].option, name, &w->row));
  PetscCall(CreateHostCopy(&host, &a, &w->A));
  csr_free(&a);

  PetscCall(CreateOperands(t->settings, w));
  PetscCall(CreateSolver(w));
  PetscCall(Apply(w));
  PetscCall(PCDestroy(&w->pc));
  PetscCall(VecDestroy(&w->x));
  w->expected = w->y;
  w->y = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Measure(const Settings *settings, Workload *w, double *seconds)
{
  PetscFunctionBeginUser;
  PetscCall(MatConvert(w->A, MATSELLHIP, MAT_INPLACE_MATRIX, &w->A));
  if (!w->x) PetscCall(CreateOperands(settings, w));
  PetscCall(CreateSolver(w));
  PetscCall(VecSet(w->y, 0));

  PetscCall(Apply(w));
  PetscCall(TimeCalls(settings, Apply, w, seconds));

  PetscCall(PCDestroy(&w->pc));
  PetscCall(MatConvert(w->A, MATSEQAIJ, MAT_INPLACE_MATRIX, &w->A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The geometric mean of the times of the number's workloads. */
static PetscErrorCode Try(Tuner *t, int number, double value, double *mean)
{
  double logarithms = 0, seconds;
  int count = 0;
  PetscFunctionBeginUser;
  PetscCall(HipmatSetTuning(numbers[number].option, (PetscReal)value));
  for (Workload *w = t->workload; w < t->workload + t->workloads; w++) {
    if (w->number != number) continue;
    PetscCall(Measure(t->settings, w, &seconds));
    logarithms += log(seconds);
    count++;
  }

  *mean = exp(logarithms / count);
  printf(" %g: %.1f", value, 1e6 * *mean);
  (void)fflush(stdout);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TuneNumber(Tuner *t, int number)
{
  PetscReal first;
  double least, seconds;
  PetscFunctionBeginUser;
  printf("  %-27s", numbers[number].option);
  PetscCall(HipmatGetTuning(numbers[number].option, &first));
  PetscCall(Try(t, number, first, &least));

  double best = first;
  for (const double *value = numbers[number].candidate; *value; value++) {
    if (*value == first) continue;
    PetscCall(Try(t, number, *value, &seconds));
    if (seconds >= least * (1 - noise)) continue;
    least = seconds;
    best = *value;
  }

  printf("; best %g\n", best);
  PetscCall(HipmatSetTuning(numbers[number].option, (PetscReal)best));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetAll(PetscReal values[NUMBERS])
{
  PetscFunctionBeginUser;
  for (int n = 0; n < NUMBERS; n++) PetscCall(HipmatGetTuning(numbers[n].option, values + n));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Measured afresh, since the least of many times flatters its candidate. The tuned values are left in force. */
static PetscErrorCode Compare(const Settings *settings, PetscReal sets[SETS][NUMBERS], Workload *w)
{
  double *value = w->row->value, seconds;
  PetscFunctionBeginUser;
  for (int set = 0; set < SETS; set++) {
    for (int n = 0; n < NUMBERS; n++) PetscCall(HipmatSetTuning(numbers[n].option, sets[set][n]));
    PetscCall(Measure(settings, w, &seconds));
    value[set] = 1e6 * seconds;
  }

  PetscCall(CheckClose(w->y, w->expected, w->row));
  value[OVER_START] = value[START] / value[TUNED];
  value[OVER_BUILT_IN] = value[BUILT_IN] / value[TUNED];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PrintTuning(FILE *file, const char separator[])
{
  PetscReal values[NUMBERS];
  PetscFunctionBeginUser;
  PetscCall(GetAll(values));
  for (int n = 0; n < NUMBERS; n++) (void)fprintf(file, "%s %g%s", numbers[n].option, (double)values[n], separator);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without a report, this only finds out whether the file can be written, and leaves what it holds. */
static PetscErrorCode WriteOptions(const char path[], const Report *report)
{
  FILE *file = fopen(path, report ? "w" : "a");
  PetscFunctionBeginUser;
  PetscCheck(file, PETSC_COMM_SELF, PETSC_ERR_FILE_OPEN, "Cannot write %s: %s", path, strerror(errno));
  if (report) {
    (void)fprintf(file, "# hipmat-bench -mode tune on %s, at scale %g\n", report->device, report->scale);
    PetscCall(PrintTuning(file, "\n"));
  }
  PetscCheck(!fclose(file), PETSC_COMM_SELF, PETSC_ERR_FILE_WRITE, "Cannot write %s: %s", path, strerror(errno));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunTune(const Settings *settings, Report *report)
{
  PetscReal sets[SETS][NUMBERS] = {{0}};
  Tuner t = {.settings = settings};
  PetscFunctionBeginUser;
  report->column = columns;
  report->columns = COLUMNS;
  report->charted = TUNED;
  PetscCall(WriteOptions(settings->tuning_file, NULL));
  for (int plan = 0; plan < PLANS; plan++)
    if (plans[plan].in_brief_run || !settings->brief) PetscCall(AddWorkload(&t, plan, report));
  Progress(settings, NULL, NULL);

  /* The second round measures each number beside good values of the others. */
  PetscCall(GetAll(sets[START]));
  for (int round = 1; round <= (settings->brief ? 1 : 2); round++) {
    printf("\nround %d, as value: microseconds\n", round);
    for (int number = 0; number < NUMBERS; number++) PetscCall(TuneNumber(&t, number));
  }
  PetscCall(GetAll(sets[TUNED]));

  for (Workload *w = t.workload; w < t.workload + t.workloads; w++) {
    PetscCall(Compare(settings, sets, w));
    PetscCall(VecDestroy(&w->expected));
    PetscCall(VecDestroy(&w->x));
    PetscCall(VecDestroy(&w->y));
    PetscCall(MatDestroy(&w->A));
  }
  printf("\n");
  ReportPrint(report);
  if (ReportCount(report, WRONG)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(WriteOptions(settings->tuning_file, report));
  printf("\nRun with -options_file %s, which holds: ", settings->tuning_file);
  PetscCall(PrintTuning(stdout, " "));
  printf("\n");
  PetscFunctionReturn(PETSC_SUCCESS);
}
