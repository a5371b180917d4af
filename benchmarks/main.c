/* hipmat-bench: the options, the choice of mode and the exit status. */
#include "command_line.h"
#include "host/workers.h"
#include "ranks.h"
#include "selftest.h"
#include "tune.h"
#include "vendor.h"

#include <unistd.h>

static const char help[] = "Times and checks matrix types on the GPU.\n"
                           "  hipmat-bench                      MatMult on eight generated families\n"
                           "  hipmat-bench -f matrix.mtx        MatMult on your matrix, and the options to use\n"
                           "  hipmat-bench -mode solve|ops|vec  whole solves, matrix operations, vector kernels\n"
                           "  hipmat-bench -mode block          eight columns at once beside one\n"
                           "  hipmat-bench -mode selftest       every kernel beside the host, as a report to paste\n"
                           "  hipmat-bench -mode tune           measure this GPU's tuning, and write it as options\n"
                           "The exit status is 1 if a result is wrong or a measurement fails, and 2 for bad input.\n";

enum { EXIT_WRONG = 1, EXIT_BAD_INPUT = 2 };

static const char *const mode_names[] = {"spmv", "solve", "ops", "vec", "block", "tune", "selftest"};
static PetscErrorCode (*const modes[])(const Settings *, Report *) = {RunSpmv,  RunSolve, RunOps,     RunVec,
                                                                      RunBlock, RunTune,  RunSelfTest};

typedef struct {
  PetscInt mode;
  char json[PETSC_MAX_PATH_LEN], svg[PETSC_MAX_PATH_LEN];
} Command;

typedef struct {
  char text[1024];
} Message;

static PetscBool traceback;

/* Users get the cause in one line, and PETSc's traceback only if they ask. */
static PetscErrorCode KeepMessage(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                  PetscErrorType type, const char *text, void *context)
{
  Message *message = context;
  if (traceback) (void)PetscTraceBackErrorHandler(comm, line, function, file, code, type, text, NULL);
  if (type != PETSC_ERROR_INITIAL) return code;

  /* Some releases of PETSc give neither the code nor a message when their allocator fails. */
  const bool in_allocator = function && (strstr(function, "MallocAlign") || strstr(function, "ReallocAlign"));
  if (in_allocator || code == PETSC_ERR_MEM)
    (void)snprintf(message->text, sizeof message->text, "Out of host memory (%s)", text);
  else if (text && text[strspn(text, " ")]) (void)snprintf(message->text, sizeof message->text, "%s", text);
  else (void)snprintf(message->text, sizeof message->text, "error %d in %s()", (int)code, function);
  for (char *c = message->text; (c = strchr(c, '\n'));) *c = ' ';
  return code;
}

PetscErrorCode Attempt(Work work, void *context, Row *row)
{
  Message message = {""};
  PetscFunctionBeginUser;
  PetscCall(PetscPushErrorHandler(KeepMessage, &message));
  const PetscErrorCode error = work(context);
  PetscCall(PetscPopErrorHandler());
  if (!error) PetscFunctionReturn(PETSC_SUCCESS);
  /* Other types may lack an operation; hipmat's own have no such excuse. */
  row->verdict = row->peer ? UNSUPPORTED : FAILED;
  PetscCall(PetscStrncpy(row->note, message.text, sizeof row->note));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On a terminal each message replaces the last, and NULL clears the line. */
void Progress(const Settings *settings, const char group[], const char doing[])
{
  const int terminal = isatty(STDERR_FILENO);
  if (!settings->progress) return;
  if (terminal) (void)fputs("\r\033[K", stderr);
  if (group) (void)fprintf(stderr, "%s: %s ...%s", group, doing, terminal ? "" : "\n");
}

PetscErrorCode Choose(const char option[], const char *const names[], int count, PetscBool all, PetscBool chosen[])
{
  char list[1024] = "", legal[512] = "", *rest;
  PetscBool given;
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsGetString(NULL, NULL, option, list, sizeof list, &given));
  for (int i = 0; i < count; i++) {
    chosen[i] = given ? PETSC_FALSE : all;
    if (i) PetscCall(PetscStrlcat(legal, ", ", sizeof legal));
    PetscCall(PetscStrlcat(legal, names[i], sizeof legal));
  }
  PetscCheck(!given || *list, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "%s needs some of %s", option, legal);
  for (char *word = strtok_r(list, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
    int i = 0;
    while (i < count && strcmp(word, names[i]) != 0) i++;
    PetscCheck(i < count, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "%s %s is not legal: use %s", option, word, legal);
    chosen[i] = PETSC_TRUE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadSubjects(char list[], Settings *settings)
{
  char *rest;
  PetscFunctionBeginUser;
  for (char *word = strtok_r(list, ",", &rest); word; word = strtok_r(NULL, ",", &rest)) {
    PetscCheck(settings->subjects < MAX_TYPES, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "-types takes at most %d",
               MAX_TYPES);
    Subject *subject = &settings->subject[settings->subjects++];
    char *colon = strchr(word, ':');
    Mat probe;
    PetscCall(PetscStrncpy(subject->label, word, sizeof subject->label));
    if (colon) *colon = 0;
    PetscCall(PetscStrncpy(subject->type, word, sizeof subject->type));
    PetscCall(PetscStrncpy(subject->prefix, colon ? colon + 1 : "", sizeof subject->prefix));
    const bool our_aij = strstr(word, "aijhipsparse") && !PetscDefined(HAVE_HIP); /* such a PETSc keeps its own */
    subject->peer = strstr(word, "sellhip") || our_aij ? PETSC_FALSE : PETSC_TRUE;
    if (!strcmp(word, KSPHIPGATHER)) {
      PetscCall(PetscStrncpy(subject->type, MATAIJ, sizeof subject->type));
      subject->gathered = PETSC_TRUE;
      subject->peer = PETSC_FALSE;
    }
    /* A misspelt type or option should stop the run before the long work. */
    PetscCall(CreateEmptyMatrix(subject, 1, 1, &probe));
    PetscCall(MatSetFromOptions(probe));
    PetscCall(MatDestroy(&probe));
  }
  PetscCheck(settings->subjects, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "-types needs a matrix type, such as sellhip");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RequireMode(const Command *command, const char option[], const char mode[])
{
  PetscBool given;
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsHasName(NULL, NULL, option, &given));
  PetscCheck(!given || !strcmp(mode_names[command->mode], mode), PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
             "%s works only with -mode %s", option, mode);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadOptions(Command *command, Settings *s)
{
  static const char *const need_values[] = {"-f",        "-mode", "-types", "-scale",     "-seed",        "-batches",
                                            "-batch_ms", "-json", "-svg",   "-wide_band", "-tuning_file", NULL};
  char types[2048] = "sellhip,aijhipsparse";
  PetscReal scale = HM_BACKEND_EMU ? 0.0005 : 1, batch_ms = HM_BACKEND_EMU ? 0 : 5;
  PetscBool unaligned = PETSC_FALSE, has_files, listed;
  PetscInt seed = 1, band = WIDE_BAND;
  PetscFunctionBeginUser;
  PetscCall(CheckWords(need_values));
  if (CountRanks() > 1) PetscCall(PetscStrncpy(types, "aij,hipgather", sizeof types));
  *s = (Settings){
      .files = MAX_FILES, .batches = HM_BACKEND_EMU ? 1 : 7, .peers = PETSC_TRUE, .tuning_file = "hipmat.options"};
  s->progress = isatty(STDERR_FILENO) ? PETSC_TRUE : PETSC_FALSE;
  PetscOptionsBegin(PETSC_COMM_SELF, NULL, "hipmat-bench options", NULL);
  PetscCall(PetscOptionsEList("-mode", "What to time", NULL, mode_names, PETSC_STATIC_ARRAY_LENGTH(mode_names),
                              mode_names[0], &command->mode, NULL));
  PetscCall(PetscOptionsString("-types", "Matrix types, each as TYPE or TYPE:OPTIONS_PREFIX", NULL, types, types,
                               sizeof types, NULL));
  PetscCall(PetscOptionsStringArray("-f", "Matrix Market or PETSc binary files, or archives", NULL, s->file, &s->files,
                                    &has_files));
  PetscCall(PetscOptionsName("-family", "Some of stencil7,stencil27,block27,mesh,wide,powerlaw,circuit,small7", NULL,
                             &listed));
  PetscCall(PetscOptionsName("-values", "Some of random,symmetric,few,constant (default: random)", NULL, &listed));
  PetscCall(PetscOptionsInt("-wide_band", "Columns over which a wide row is spread", NULL, band, &band, NULL));
  PetscCall(PetscOptionsName("-solve", "Some of jacobi,ilu,gamg,mg,elasticity", NULL, &listed));
  PetscCall(PetscOptionsName("-op", "Some of coo,ptap,ilu", NULL, &listed));
  PetscCall(
      PetscOptionsReal("-scale", "Size of the generated problems; 1 fills a large GPU", NULL, scale, &scale, NULL));
  PetscCall(PetscOptionsBool("-unaligned", "Grid sizes that are no multiple of 32", NULL, unaligned, &unaligned, NULL));
  PetscCall(PetscOptionsInt("-seed", "Seed of the patterns and values", NULL, seed, &seed, NULL));
  PetscCall(PetscOptionsBool("-peers", "Time the vendor's kernels too", NULL, s->peers, &s->peers, NULL));
  PetscCall(PetscOptionsInt("-batches", "Batches of calls; the median counts", NULL, s->batches, &s->batches, NULL));
  PetscCall(PetscOptionsReal("-batch_ms", "Length of a batch", NULL, batch_ms, &batch_ms, NULL));
  PetscCall(PetscOptionsBool("-progress", "Say on stderr what is being done", NULL, s->progress, &s->progress, NULL));
  PetscCall(
      PetscOptionsString("-json", "File for the results as JSON", NULL, "", command->json, sizeof command->json, NULL));
  PetscCall(
      PetscOptionsString("-svg", "File for a chart of the times", NULL, "", command->svg, sizeof command->svg, NULL));
  PetscCall(PetscOptionsString("-tuning_file", "File for the options that -mode tune finds", NULL, s->tuning_file,
                               s->tuning_file, sizeof s->tuning_file, NULL));
  PetscCall(PetscOptionsBool("-brief", "Tune or self-test on fewer matrices", NULL, s->brief, &s->brief, NULL));
  PetscCall(PetscOptionsBool("-traceback", "Show where in PETSc an error arose", NULL, traceback, &traceback, NULL));
  PetscOptionsEnd();
  if (!has_files) s->files = 0;
  PetscCheck(!has_files || s->files, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "-f needs the name of a file");
  PetscCheck(s->files < MAX_FILES, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, "-f takes at most %d files", MAX_FILES - 1);
  PetscCall(RequireMode(command, "-f", "spmv"));
  if (modes[command->mode] != RunBlock) PetscCall(RequireMode(command, "-family", "spmv"));
  PetscCall(RequireMode(command, "-values", "spmv"));
  PetscCall(RequireMode(command, "-wide_band", "spmv"));
  PetscCall(RequireMode(command, "-solve", "solve"));
  PetscCall(RequireMode(command, "-op", "ops"));
  PetscCall(RequireMode(command, "-tuning_file", "tune"));
  PetscCheck(!s->brief || modes[command->mode] == RunTune || modes[command->mode] == RunSelfTest, PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONG, "-brief works only with -mode tune or selftest");
  PetscCheck(scale > 0 && scale <= 1000, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "-scale %g is not legal: use more than 0, up to 1000", (double)scale);
  PetscCheck(s->batches > 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "-batches %" PetscInt_FMT " is not legal: use 1 or more", s->batches);
  PetscCheck(batch_ms >= 0, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "-batch_ms %g is not legal: use 0 or more",
             (double)batch_ms);
  PetscCheck(band >= WIDE_LONGEST, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "-wide_band %" PetscInt_FMT " is not legal: use %d or more", band, WIDE_LONGEST);
  s->size = (FamilySize){.scale = scale, .unaligned = unaligned, .seed = (uint64_t)seed, .band = band};
  s->batch_seconds = batch_ms / 1000;
  PetscCall(ReadSubjects(types, s));

  const PetscBool solving = modes[command->mode] == RunSolve ? PETSC_TRUE : PETSC_FALSE;
  PetscCheck(solving || CountRanks() == 1, PETSC_COMM_SELF, PETSC_ERR_WRONG_MPI_SIZE,
             "Only -mode solve runs on several ranks: run this on one rank, not %d", CountRanks());
  for (const Subject *subject = s->subject; subject < s->subject + s->subjects; subject++)
    PetscCheck(solving || !subject->gathered, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
               "-types hipgather works only with -mode solve");
  if (!IsFirstRank()) s->progress = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Run(int *status)
{
  static Settings settings;
  static Report report;
  Command command = {0};
  PetscBool only_help;
  PetscFunctionBeginUser;
  PetscCheck(IsFirstRank() || freopen("/dev/null", "w", stdout), PETSC_COMM_SELF, PETSC_ERR_FILE_OPEN,
             "Cannot silence the other ranks");
  PetscCall(HipmatInitializePackage());
  PetscCall(ReadOptions(&command, &settings));
  PetscCall(PetscOptionsHasHelp(NULL, &only_help));
  if (only_help) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(CheckOptionsRead(PETSC_FALSE));

  if (IsFirstRank()) {
    hm_set_workers((int)sysconf(_SC_NPROCESSORS_ONLN)); /* for generating and packing, which are not timed */
    PetscCall(VendorStart(report.device, sizeof report.device));
    PetscCall(VendorCopyBandwidth(&settings, &settings.copy_bandwidth));
  }
  report.mode = mode_names[command.mode];
  report.backend = vendor_backend;
  report.scale = settings.size.scale;
  report.copy_bandwidth = settings.copy_bandwidth;
  printf("%s (%s back end), copy bandwidth %.0f GB/s, scale %g\n", report.device, report.backend,
         report.copy_bandwidth / 1e9, report.scale);
  if (HM_BACKEND_EMU) printf("This is the emulator: the results are checked, but the times mean nothing.\n");
  PetscCall(modes[command.mode](&settings, &report));

  if (IsFirstRank() && *command.json) PetscCall(ReportWriteJson(&report, command.json));
  if (IsFirstRank() && *command.svg) PetscCall(ReportWriteChart(&report, command.svg));
  const int bad = ReportCount(&report, WRONG) + ReportCount(&report, FAILED);
  if (bad) printf("\nWrong or failed: %d of %d measurements.\n", bad, report.rows);
  if (report.unread_files) *status = EXIT_BAD_INPUT;
  if (bad) *status = EXIT_WRONG;
  for (PetscInt f = 0; f < settings.files; f++) PetscCall(PetscFree(settings.file[f]));
  PetscCall(ReportDestroy(&report));
  if (!IsFirstRank()) PetscFunctionReturn(PETSC_SUCCESS); /* it may not have solved, nor so read a solver's options */

  hm_set_workers(1);
  PetscCall(VendorStop());
  if (!bad) PetscCall(CheckOptionsRead(PETSC_TRUE)); /* a measurement that fails may leave its options unread */
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int Refuse(const Message *message)
{
  (void)fflush(stdout);
  (void)fprintf(stderr, "hipmat-bench: %s\n", message->text);
  return EXIT_BAD_INPUT;
}

int main(int argc, char **argv)
{
  static Message message;
  int status = EXIT_SUCCESS;

  /* A PETSc with a GPU otherwise aborts unless MPI is GPU-aware. The user's options come later, and override this. */
  if (PetscDefined(HAVE_DEVICE) && PetscOptionsSetValue(NULL, "-use_gpu_aware_mpi", "0")) return EXIT_BAD_INPUT;

  /* PetscInitialize() reads options too. The handler is never popped, as -malloc_debug could not free it. */
  if (PetscPushErrorHandler(KeepMessage, &message) || PetscInitialize(&argc, &argv, NULL, help))
    return Refuse(&message);
  if (Run(&status)) status = Refuse(&message);
  return PetscFinalize() ? Refuse(&message) : status;
}
