static const char help[] = "Fails each device allocation, copy and launch in turn, on one rank of the emulator.\n"
                           "  -only NAME  run one scenario, or gamg\n"
                           "  -every_fault  skip none in long calls\n"
                           "  -trace      print each fault\n";
#include "backend.h"
#include "scenarios.h"

static char message[1024], where[128];
static PetscBool trace, every_fault;

static PetscErrorCode KeepMessage(PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED int line, PETSC_UNUSED const char *function,
                                  PETSC_UNUSED const char *file, PetscErrorCode code, PetscErrorType type,
                                  const char *text, PETSC_UNUSED void *context)
{
  if (type == PETSC_ERROR_INITIAL && !message[0]) (void)snprintf(message, sizeof message, "%s", text);
  return code;
}

/* A rank that hung in a call never gets here, and the test then runs out of time. */
static PetscBool OnAnyRank(int condition)
{
  PetscCallAbort(PETSC_COMM_SELF, MPI_Allreduce(MPI_IN_PLACE, &condition, 1, MPI_INT, MPI_LOR, PETSC_COMM_WORLD));
  return condition ? PETSC_TRUE : PETSC_FALSE;
}

static PetscErrorCode ExpectTellingMessage(PetscBool struck)
{
  static const char *const causes[] = {"A copy ", "Filling ", "Launching the ", "hipsparse",
                                       "Out of pinned host memory"};
  int told = struck ? strstr(message, "Out of device memory: wanted") && strstr(message, "bytes are free")
                    : strstr(message, "another rank") != NULL;
  PetscFunctionBeginUser;
  for (int i = 0; struck && i < LENGTH(causes); i++) told |= strstr(message, causes[i]) != NULL;
  Expect(told, "%s: the error does not say what failed: %s", where, message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MatGetRow() reads the host's CSR. */
static PetscErrorCode ExpectSameMatrix(Mat got, Mat expected)
{
  PetscInt first, end;
  PetscFunctionBeginUser;
  PetscCall(MatGetOwnershipRange(expected, &first, &end));
  for (PetscInt row = first; row < end; row++) {
    PetscInt length[2];
    const PetscInt *column[2];
    const PetscScalar *value[2];
    PetscCall(MatGetRow(got, row, length, column, value));
    PetscCall(MatGetRow(expected, row, length + 1, column + 1, value + 1));
    int same = length[0] == length[1];
    for (PetscInt k = 0; same && k < length[0]; k++) same = column[0][k] == column[1][k] && value[0][k] == value[1][k];
    Expect(same, "%s: row %" PetscInt_FMT " of the host matrix is damaged", where, row);
    PetscCall(MatRestoreRow(expected, row, length + 1, column + 1, value + 1));
    PetscCall(MatRestoreRow(got, row, length, column, value));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Begin(const Scenario *scenario, MatType type, Objects *o)
{
  PetscFunctionBeginUser;
  PetscCall(CreateObjects(scenario->sequential ? PETSC_COMM_SELF : PETSC_COMM_WORLD, type, o));
  if (scenario->prepare) PetscCall(scenario->prepare(o));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunCalls(const Scenario *scenario, int first, int end, Objects *o)
{
  PetscFunctionBeginUser;
  for (int c = first; c < end && scenario->calls[c]; c++) PetscCall(scenario->calls[c](o));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode End(const Objects *expected, Objects *o)
{
  const PetscReal tolerance = 1e4 * PETSC_MACHINE_EPSILON;
  PetscFunctionBeginUser;
  PetscCall(ExpectSameEntries(where, o->y, expected->y, tolerance));
  Expect(PetscAbsScalar(o->number - expected->number) <= tolerance, "%s: a wrong number", where);
  PetscCall(ExpectSameMatrix(o->A, expected->A));
  PetscCall(DestroyObjects(o));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Runs the scenario with a fault after `delay` device calls of its call number `c`, if it makes that many. */
static PetscErrorCode Inject(const Scenario *scenario, MatType type, int c, long delay, const Objects *expected,
                             PetscBool *reached)
{
  const long live = hm_emu_live_objects();
  Objects o;
  PetscFunctionBeginUser;
  (void)snprintf(where, sizeof where, "%s with %s, call %d, fault %ld", scenario->name, type, c, delay);
  if (trace) PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s\n", where));
  PetscCall(Begin(scenario, type, &o));
  PetscCall(RunCalls(scenario, 0, c, &o));
  const PetscInt64 fallbacks = Counter("host fallbacks");
  message[0] = 0;
  PetscCall(PetscPushErrorHandler(KeepMessage, NULL));
  (void)hm_emu_fail_after(PetscGlobalRank == PetscGlobalSize / 2 ? delay : -1);
  const PetscErrorCode error = scenario->calls[c](&o);
  const PetscBool struck = hm_emu_fail_after(-1) ? PETSC_TRUE : PETSC_FALSE;
  PetscCall(PetscPopErrorHandler());
  if (trace && error) PetscCall(PetscPrintf(PETSC_COMM_SELF, "  [%d] %s\n", PetscGlobalRank, message));
  *reached = OnAnyRank(struck);
  if (error) PetscCall(ExpectTellingMessage(struck));
  else Expect(!struck || Counter("host fallbacks") > fallbacks, "%s: neither an error nor a fallback", where);
  if (!scenario->changes_matrix) PetscCall(ExpectSameMatrix(o.A, expected->A));
  const PetscBool failed = OnAnyRank(error != PETSC_SUCCESS);
  Expect(!scenario->fails_together || c > 0 || failed == (error != PETSC_SUCCESS),
         "%s: the error did not reach this rank", where);
  PetscCall(RunCalls(scenario, (scenario->sequential ? error != PETSC_SUCCESS : failed) ? c : c + 1, MOST_CALLS, &o));
  PetscCall(End(expected, &o));
  Expect(hm_emu_live_objects() == live, "%s: %ld device objects leaked", where, hm_emu_live_objects() - live);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The device has no room beyond what it holds, on one rank. */
static PetscErrorCode CheckFullDevice(const Scenario *scenario, MatType type, const Objects *expected)
{
  const PetscInt64 fallbacks = Counter("host fallbacks");
  Objects o;
  PetscFunctionBeginUser;
  (void)snprintf(where, sizeof where, "%s with %s on a full device", scenario->name, type);
  PetscCall(Begin(scenario, type, &o));
  if (PetscGlobalRank == PetscGlobalSize / 2) hm_emu_limit_memory((size_t)Counter("device memory in use") + 1);
  PetscCall(RunCalls(scenario, 0, 2, &o));
  hm_emu_limit_memory(0);
  Expect(OnAnyRank(Counter("host fallbacks") > fallbacks), "%s: no fallback was counted", where);
  PetscCall(RunCalls(scenario, 2, MOST_CALLS, &o));
  PetscCall(End(expected, &o));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Building a SELL layout takes hundreds of device calls, in most scenarios, so the later ones are only sampled. */
static long NextDelay(long delay)
{
  enum { ALWAYS_TRIED = 16 };
  return delay + 1 + (every_fault ? 0 : delay / ALWAYS_TRIED);
}

static PetscErrorCode Run(const Scenario *scenario, MatType type)
{
  const PetscInt64 before = Counter(scenario->counter);
  Objects expected, o;
  int faults = 0;
  PetscFunctionBeginUser;
  PetscCall(Begin(scenario, MATAIJ, &expected));
  PetscCall(RunCalls(scenario, 0, MOST_CALLS, &expected));
  /* Runs without faults also make what lasts as long as the device, such as an event per staging buffer. */
  (void)snprintf(where, sizeof where, "%s with %s", scenario->name, type);
  for (int run = 0; run < 8; run++) {
    PetscCall(Begin(scenario, type, &o));
    PetscCall(RunCalls(scenario, 0, MOST_CALLS, &o));
    const PetscInt64 fetched = Counter("bytes to host");
    PetscCall(End(&expected, &o));
    Expect(!scenario->uses_matrix || scenario->host_vectors || Counter("bytes to host") > fetched,
           "%s: the result was on the host", where);
  }
  Expect(Counter(scenario->counter) > before, "%s did not run on the device", where);
  for (int c = 0; c < MOST_CALLS && scenario->calls[c]; c++) {
    PetscBool reached = PETSC_TRUE;
    for (long delay = 0; reached; delay = NextDelay(delay)) {
      PetscCall(Inject(scenario, type, c, delay, &expected, &reached));
      if (reached) faults++;
    }
  }
  Expect(faults > 0, "%s: no fault struck", where);
  if (scenario->survives_full_device) PetscCall(CheckFullDevice(scenario, type, &expected));
  PetscCall(DestroyObjects(&expected));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "%s with %s: %d faults\n", scenario->name, type, faults));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  char only[32] = "";
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-only", only, sizeof only, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-every_fault", &every_fault, NULL));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-trace", &trace, NULL));
  PetscCall(PetscOptionsSetValue(NULL, "-hipmat_pool", "0")); /* or most allocations would never reach the emulator */
  PetscCall(HipmatInitializePackage());
  for (const Scenario *scenario = Scenarios; scenario->name; scenario++) {
    if (only[0] && strcmp(only, scenario->name) != 0) continue;
    PetscCall(Run(scenario, MATSELLHIP));
    if (scenario->uses_matrix) PetscCall(Run(scenario, "aijhipsparse"));
  }
  if (!strcmp(only, "gamg")) PetscCall(RunMultigridOutOfMemory());
  PetscCall(PetscFinalize());
  if (!hm_emu_live_objects() || !strcmp(only, "gamg")) return 0; /* PETSc loses objects in a failed GAMG */
  (void)fprintf(stderr, "%ld device objects outlived PETSc\n", hm_emu_live_objects());
  return 1;
}
