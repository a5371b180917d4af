/* Each line of the report is begun before its case runs, so that a crash or a hang shows where it happened. */
#include "selftest.h"

#include "backend.h"
#include "problems.h"
#include "reference.h"
#include "selftest_cases.h"
#include "tune.h"

/* A fault in the order of memory accesses need not show in every run. */
enum { RUNS = HM_BACKEND_EMU ? 1 : 3 };
/* At scale 1: enough to give every compute unit work, and little enough for the host to keep up. */
static const double family_share = 0.02, poisson_nodes = 1e5, elasticity_nodes = 1e4;
/* Smaller matrices keep their values in full. */
static const double least_scale = 2e-4;
/* A stencil of blocks is compressed only with a node for every eighth thread that the device holds. This gives twice
   that. */
static const double block_scale_per_thread = 1e-6;

enum { SECONDS, COLUMNS };
static const Column columns[COLUMNS] = {[SECONDS] = {"seconds", "seconds", 2}};

typedef struct {
  const Settings *settings;
  const Case *what;
  double threads; /* that the device holds */
  Row *row;
  Csr a;
  PetscInt side;
  Mat A;
  Vec x, y, expected;
} Trial;

static PetscErrorCode DescribeMachine(double *threads)
{
  char petsc[256], mpi[MPI_MAX_LIBRARY_VERSION_STRING];
  hipDeviceProp_t device;
  int ordinal, runtime, driver, length;
  PetscFunctionBeginUser;
  PetscCall(PetscGetVersion(petsc, sizeof petsc));
  PetscCallMPI(MPI_Get_library_version(mpi, &length));
  PetscCheck(hipGetDevice(&ordinal) == hipSuccess && hipGetDeviceProperties(&device, ordinal) == hipSuccess &&
                 hipRuntimeGetVersion(&runtime) == hipSuccess && hipDriverGetVersion(&driver) == hipSuccess,
             PETSC_COMM_SELF, PETSC_ERR_GPU, "The runtime does not describe the device");
  *threads = (double)device.multiProcessorCount * device.maxThreadsPerMultiProcessor;

  printf("hipmat %s, built for %s by %s\n", HM_VERSION, HM_ARCHITECTURES, HM_KERNEL_COMPILER);
  printf("runtime %d, driver %d; %d compute units, wavefronts of %d, %d KiB of L2\n", runtime, driver,
         device.multiProcessorCount, device.warpSize, device.l2CacheSize / 1024);
#if HM_BACKEND_AMD
  printf("architecture %s\n", device.gcnArchName);
#endif
  printf("%s; %s scalars of %zu bytes, indices of %zu, %s GPU support\n", petsc, HM_COMPLEX ? "complex" : "real",
         sizeof(PetscScalar), sizeof(PetscInt), PetscDefined(HAVE_DEVICE) ? "with" : "without");
  printf("%.*s\n", (int)strcspn(mpi, ",\n"), mpi);
  PetscCall(PrintTuning(stdout, " "));
  printf("\n\n");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Generate(Trial *t)
{
  FamilySize size = t->settings->size;
  const int problem = t->what->problem;
  t->side = (PetscInt)fmax(cbrt((problem == POISSON ? poisson_nodes : elasticity_nodes) * size.scale), 5);
  if (problem == POISSON) return MakePoisson(t->side, &t->a);
  if (problem == ELASTICITY) return MakeElasticity(t->side, &t->a);

  size.scale = fmax(size.scale * family_share, least_scale);
  if (problem == BLOCK27 && t->what->values != RANDOM_VALUES) size.scale = t->threads * block_scale_per_thread;
  return MakeFamily(problem, t->what->values, &size, &t->a);
}

static PetscErrorCode Operate(Trial *t, const Subject *subject)
{
  PetscFunctionBeginUser;
  PetscCall(MatDestroy(&t->A));
  PetscCall(VecDestroy(&t->x));
  PetscCall(VecDestroy(&t->y));

  PetscCall(CreateMatrix(subject, &t->a, &t->A));
  if (t->what->problem == ELASTICITY) PetscCall(AttachRigidBodyModes(t->side, t->A));
  PetscCall(MatCreateVecs(t->A, &t->x, &t->y));
  PetscCall(FillRandom(t->x, t->settings->size.seed));
  PetscCall(t->what->operation(t->A, t->x, t->y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckDevice(Trial *t)
{
  static const Subject device = {.type = MATSELLHIP};
  const Case *c = t->what;
  PetscInt64 before, after;
  PetscFunctionBeginUser;
  PetscCall(HipmatGetCounter(c->counter, &before));
  PetscCall(Operate(t, &device));
  PetscCall(HipmatGetCounter(c->counter, &after));
  PetscCheck(after > before, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The device did not do it: no %s", c->counter);
  PetscCall(CheckClose(t->y, t->expected, t->row));
  if (!c->layout) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(DescribeLayout(t->A, t->row->layout, sizeof t->row->layout));
  PetscCheck(strstr(t->row->layout, c->layout), PETSC_COMM_SELF, PETSC_ERR_PLIB, "The layout lacks \"%s\"", c->layout);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckCase(void *context)
{
  static const Subject host = {.type = MATSEQAIJ};
  Trial *t = context;
  PetscFunctionBeginUser;
  PetscCall(Generate(t));
  if (t->what->options) PetscCall(PetscOptionsInsertString(NULL, t->what->options));
  PetscCall(Operate(t, &host));
  t->expected = t->y;
  t->y = NULL;

  if (t->what->device_options) PetscCall(PetscOptionsInsertString(NULL, t->what->device_options));
  for (int run = 0; run < RUNS; run++) PetscCall(CheckDevice(t));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The user's options for matrices and solvers are set aside, so that every report checks the same. */
static PetscErrorCode RunCase(const Settings *settings, const Case *what, double threads, Report *report)
{
  Trial t = {.settings = settings, .what = what, .threads = threads};
  const double start = MPI_Wtime();
  PetscOptions options;
  PetscFunctionBeginUser;
  PetscCall(ReportAdd(report, "kernels", what->name, &t.row));
  printf("  %-36s", what->name);
  (void)fflush(stdout);

  PetscCall(PetscOptionsCreate(&options));
  PetscCall(PetscOptionsPush(options));
  PetscCall(Attempt(CheckCase, &t, t.row));
  PetscCall(PetscOptionsPop());
  PetscCall(PetscOptionsDestroy(&options));

  t.row->value[SECONDS] = MPI_Wtime() - start;
  if (t.row->verdict == CORRECT) printf("ok\n");
  else printf("%s: %s\n", t.row->verdict == WRONG ? "WRONG" : "FAILED", t.row->note);

  PetscCall(VecDestroy(&t.expected));
  PetscCall(VecDestroy(&t.x));
  PetscCall(VecDestroy(&t.y));
  PetscCall(MatDestroy(&t.A));
  csr_free(&t.a);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Another mode prints its own table, and its verdicts join ours. */
static PetscErrorCode RunMode(PetscErrorCode (*mode)(const Settings *, Report *), const Settings *settings,
                              Report *report)
{
  Report part = {0};
  PetscFunctionBeginUser;
  PetscCall(mode(settings, &part));
  for (int r = 0; r < part.rows; r++) {
    Row *row;
    PetscCall(ReportAdd(report, part.row[r]->group, part.row[r]->name, &row));
    row->verdict = part.row[r]->verdict;
    PetscCall(PetscStrncpy(row->note, part.row[r]->note, sizeof row->note));
  }
  PetscCall(ReportDestroy(&part));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunSelfTest(const Settings *settings, Report *report)
{
  Settings smaller = *settings;
  double threads = 0;
  PetscFunctionBeginUser;
  report->column = columns;
  report->columns = COLUMNS;
  PetscCall(DescribeMachine(&threads));
  for (const Case *c = self_test_cases; c->name; c++) PetscCall(RunCase(settings, c, threads, report));

  smaller.size.scale *= settings->brief ? 0.1 : 0.5;
  PetscCall(RunMode(RunVec, &smaller, report));
  PetscCall(PetscOptionsSetValue(NULL, "-family", settings->brief ? "stencil27" : "stencil27,mesh,powerlaw"));
  PetscCall(RunMode(RunSpmv, settings, report));

  if (!ReportCount(report, WRONG) && !ReportCount(report, FAILED))
    printf("\nThe self-test passed: %d results agree with the host's.\n", ReportCount(report, CORRECT));
  PetscFunctionReturn(PETSC_SUCCESS);
}
