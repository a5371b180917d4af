/* -mode spmv: MatMult of each type beside the vendor's kernels. */
#include "host/workers.h"
#include "input/matrix_file.h"
#include "problems.h"
#include "reference.h"
#include "vendor.h"
#include "vendor_multiply.h"

#include <unistd.h>

enum {
  ROWS,
  NONZEROS,
  TIME,
  BANDWIDTH,
  SHARE,
  SPEED_UP,
  ADD,
  SET_UP,
  SET_UP_MULTS,
  BYTES,
  BYTES_RATIO,
  REFRESH,
  REFRESH_RATIO,
  UPLOAD,
  HOST_TIME,
  BARE_RATIO,
  COLUMNS
};
static const Column columns[COLUMNS] = {
    [ROWS] = {"rows", NULL, 0},
    [NONZEROS] = {"nonzeros", NULL, 0},
    [TIME] = {"mult_us", "mult us", 1},
    [BANDWIDTH] = {"gb_per_s", "GB/s", 0},
    [SHARE] = {"percent_of_copy", "% copy", 1},
    [SPEED_UP] = {"speed_up", "speed-up", 3},
    [ADD] = {"mult_add_us", "add us", 1},
    [SET_UP] = {"set_up_ms", "setup ms", 1},
    [SET_UP_MULTS] = {"set_up_in_host_mults", "x host", 1},
    [BYTES] = {"device_mb", "dev MB", 1},
    [BYTES_RATIO] = {"device_bytes_over_csr", "x CSR", 2},
    [REFRESH] = {"refresh_ms", "refresh ms", 1},
    [REFRESH_RATIO] = {"refresh_over_upload", "x upload", 2},
    [UPLOAD] = {"plain_upload_ms", NULL, 0},
    [HOST_TIME] = {"host_mult_us", NULL, 0},
    [BARE_RATIO] = {"time_over_bare_vendor_call", NULL, 0},
};

typedef struct {
  const Settings *settings;
  const Subject *subject;
  const Reference *reference;
  double upload_seconds;
  Row *row;
  Mat A;
  Vec x, y, z;
  VendorMatrix *vendor;
  VendorKernel kernel;
} Trial;

static PetscErrorCode Create(void *context)
{
  Trial *t = context;
  return ConvertHostCopy(t->subject, t->reference->csr, &t->A);
}

static PetscErrorCode Multiply(void *context)
{
  const Trial *t = context;
  return MatMult(t->A, t->x, t->y);
}

static PetscErrorCode MultiplyAdd(void *context)
{
  const Trial *t = context;
  return MatMultAdd(t->A, t->x, t->y, t->z);
}

/* Taking the array for writing makes the device's copy stale, so the multiply has to upload it. */
static PetscErrorCode RefreshAndMultiply(void *context)
{
  const Trial *t = context;
  PetscScalar *values;
  PetscFunctionBeginUser;
  PetscCall(MatSeqAIJGetArray(t->A, &values));
  PetscCall(MatSeqAIJRestoreArray(t->A, &values));
  PetscCall(MatMult(t->A, t->x, t->y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void RecordTime(const Trial *t, double seconds, double stored_bytes)
{
  const Csr *a = t->reference->csr;
  const double moved = stored_bytes + ((double)a->rows + (double)a->columns) * sizeof(PetscScalar);
  t->row->value[TIME] = 1e6 * seconds;
  t->row->value[BANDWIDTH] = moved / seconds / 1e9;
  t->row->value[SHARE] = 100 * moved / seconds / t->settings->copy_bandwidth;
}

/* A type that does not state its bytes is taken to move those of CSR. */
static double StoredBytes(const Csr *a, const char layout[])
{
  static const char key[] = "bytes per nonzero: ";
  const char *stated = strstr(layout, key);
  return stated ? strtod(stated + strlen(key), NULL) * (double)csr_entries(a) : csr_device_bytes(a);
}

/* Adds the seconds that the work takes and the device memory that it keeps. */
static PetscErrorCode AddCost(Work work, Trial *t, double *seconds, double *bytes)
{
  PetscInt64 before, after;
  double taken;
  PetscFunctionBeginUser;
  PetscCall(HipmatGetCounter("device memory in use", &before));
  PetscCall(TimeOnce(work, t, &taken));
  PetscCall(HipmatGetCounter("device memory in use", &after));
  *seconds += taken;
  *bytes += (double)(after - before);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureType(void *context)
{
  const PetscScalar stale = 1e30F;
  Trial *t = context;
  const Reference *reference = t->reference;
  double *value = t->row->value, set_up = 0, bytes = 0, multiply, seconds;
  PetscBool aij;
  PetscFunctionBeginUser;
  PetscCall(CreateHostCopy(t->subject, t->reference->csr, &t->A));
  PetscCall(AddCost(Create, t, &set_up, &bytes));
  PetscCall(MatCreateVecs(t->A, &t->x, &t->y));
  PetscCall(VecDuplicate(t->y, &t->z));
  PetscCall(FillVector(t->x, reference->x));
  PetscCall(VecSet(t->y, stale));
  PetscCall(VecSet(t->z, stale));
  PetscCall(AddCost(Multiply, t, &set_up, &bytes));
  PetscCall(TimeCalls(t->settings, Multiply, t, &multiply));
  PetscCall(DescribeLayout(t->A, t->row->layout, sizeof t->row->layout));
  RecordTime(t, multiply, StoredBytes(reference->csr, t->row->layout));
  PetscCall(ReferenceCheckVector(reference, t->y, 1, "MatMult", t->row));
  PetscCall(TimeCalls(t->settings, MultiplyAdd, t, &seconds));
  PetscCall(ReferenceCheckVector(reference, t->z, 2, "MatMultAdd", t->row));
  value[ADD] = 1e6 * seconds;
  value[SET_UP] = 1e3 * fmax(set_up - multiply, 0);
  value[SET_UP_MULTS] = value[SET_UP] / 1e3 / reference->seconds;
  if (bytes > 0) value[BYTES] = bytes / 1e6;
  if (bytes > 0) value[BYTES_RATIO] = bytes / csr_device_bytes(reference->csr);
  PetscCall(IsAij(t->A, &aij));
  if (!aij) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TimeSlowCalls(t->settings, RefreshAndMultiply, t, &seconds));
  PetscCall(ReferenceCheckVector(reference, t->y, 1, "MatMult after a refresh", t->row));
  value[REFRESH] = 1e3 * fmax(seconds - multiply, 0);
  value[UPLOAD] = 1e3 * t->upload_seconds;
  value[REFRESH_RATIO] = value[REFRESH] / value[UPLOAD];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureVendor(void *context)
{
  const Trial *t = context;
  VendorResult result;
  PetscScalar *y;
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(t->reference->csr->rows, &y));
  PetscCall(VendorMultiply(t->settings, t->vendor, t->kernel, y, &result));
  if (result.skipped) {
    t->row->verdict = SKIPPED;
    PetscCall(PetscStrncpy(t->row->note, result.skipped, sizeof t->row->note));
  } else {
    RecordTime(t, result.seconds, result.stored_bytes);
    t->row->value[BYTES] = result.stored_bytes / 1e6;
    t->row->value[BYTES_RATIO] = result.stored_bytes / csr_device_bytes(t->reference->csr);
    ReferenceCheck(t->reference, y, 1, "the product", t->row);
  }
  PetscCall(PetscFree(y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Measure(Work work, Trial *t, const char group[], const char name[], Report *report)
{
  PetscFunctionBeginUser;
  Progress(t->settings, group, name);
  PetscCall(ReportAdd(report, group, name, &t->row));
  t->row->value[ROWS] = (double)t->reference->csr->rows;
  t->row->value[NONZEROS] = (double)csr_entries(t->reference->csr);
  t->row->value[HOST_TIME] = 1e6 * t->reference->seconds;
  t->row->peer = t->vendor ? PETSC_TRUE : t->subject->peer;
  PetscCall(Attempt(work, t, t->row));
  PetscCall(VecDestroy(&t->x));
  PetscCall(VecDestroy(&t->y));
  PetscCall(VecDestroy(&t->z));
  PetscCall(MatDestroy(&t->A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CompareWithBareCall(const Subject *subject, Row *row, Row *const vendor[])
{
  char algorithm[64] = "csr_alg2";
  PetscFunctionBeginUser;
  if (subject->peer || !strstr(subject->type, "aijhipsparse") || row->verdict != CORRECT)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscOptionsGetString(NULL, *subject->prefix ? subject->prefix : NULL, "-mat_hipsparse_spmv_alg", algorithm,
                                  sizeof algorithm, NULL));
  const Row *bare = strchr(algorithm, '1')   ? vendor[VENDOR_CSR_ALG1]
                    : strchr(algorithm, '2') ? vendor[VENDOR_CSR_ALG2]
                                             : NULL;
  if (!bare || bare->verdict != CORRECT) PetscFunctionReturn(PETSC_SUCCESS);
  row->value[BARE_RATIO] = row->value[TIME] / bare->value[TIME];
  (void)snprintf(row->note, sizeof row->note, "%.3f x the time of %.32s", row->value[BARE_RATIO], bare->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasurePeers(Trial *t, const char group[], Report *report)
{
  const Settings *settings = t->settings;
  double best = NAN;
  PetscFunctionBeginUser;
  PetscCall(VendorCreate(t->reference->csr, t->reference->x, &t->vendor));
  const int first = report->rows;
  for (t->kernel = 0; t->kernel < VENDOR_KERNELS; t->kernel++) {
    if (!VendorApplies(t->vendor, t->kernel)) continue;
    PetscCall(Measure(MeasureVendor, t, group, vendor_kernel_names[t->kernel], report));
    if (t->row->verdict == CORRECT) best = fmin(best, t->row->value[TIME]);
  }
  PetscCall(VendorDestroy(&t->vendor));
  Row **vendor = report->row + first, **types = vendor - settings->subjects;
  for (Row **row = types; row < report->row + report->rows; row++) (*row)->value[SPEED_UP] = best / (*row)->value[TIME];
  for (PetscInt s = 0; s < settings->subjects; s++)
    PetscCall(CompareWithBareCall(&settings->subject[s], types[s], vendor));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureMatrix(const Settings *settings, const char name[], const Csr *a, Report *report)
{
  Reference reference;
  Trial t = {.settings = settings, .reference = &reference};
  PetscFunctionBeginUser;
  PetscCall(ReferenceCreate(a, settings->size.seed, &reference));
  PetscCall(
      VendorTimeTransfer(settings, a->value, (size_t)csr_entries(a) * sizeof *a->value, PETSC_TRUE, &t.upload_seconds));
  for (t.subject = settings->subject; t.subject < settings->subject + settings->subjects; t.subject++)
    PetscCall(Measure(MeasureType, &t, name, t.subject->label, report));
  if (settings->peers) PetscCall(MeasurePeers(&t, name, report));
  PetscCall(ReferenceDestroy(&reference));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Print(const Settings *settings, const char name[], const Csr *a, Report *report)
{
  const Row *first = report->row[report->printed];
  Progress(settings, NULL, NULL);
  printf("\n%s: %lld rows, %lld columns, %lld nonzeros; host MatMult %.3f ms\n", name, (long long)a->rows,
         (long long)a->columns, (long long)csr_entries(a), first->value[HOST_TIME] / 1e3);
  ReportPrint(report);
}

static PetscErrorCode WarmUp(const Settings *settings)
{
  const Settings brief = WarmUpSettings(settings);
  Report unused = {0};
  Csr a;
  PetscFunctionBeginUser;
  PetscCall(MakePoisson(4, &a));
  PetscCall(MeasureMatrix(&brief, "warm-up", &a, &unused));
  PetscCall(ReportDestroy(&unused));
  csr_free(&a);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One bad file does not stop the others from being timed. */
static PetscErrorCode MeasureFile(const Settings *settings, const char path[], Report *report)
{
  const double host_memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  const int first = report->rows;
  char member[NAME_MAX + 1], error[ERROR_BYTES];
  Csr a;
  PetscFunctionBeginUser;
  Progress(settings, path, "reading");
  if (!matrix_file_read(path, host_memory, &a, member, error)) {
    Progress(settings, NULL, NULL);
    (void)fflush(stdout);
    (void)fprintf(stderr, "hipmat-bench: %s: %s\n", path, error);
    report->unread_files++;
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCall(MeasureMatrix(settings, path, &a, report));
  Print(settings, path, &a, report);
  if (*member) printf("  taken from the archive: %s\n", member);
  PrintAdvice(settings, &a, report->row + first, TIME, report->row[first]->value[HOST_TIME]);
  csr_free(&a);
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const FamilySize *size;
  PetscBool chosen[FAMILIES];
  Csr pattern[FAMILIES];
  const char *error[FAMILIES];
} Patterns;

static hm_status GeneratePattern(void *context, int family)
{
  Patterns *p = context;
  if (p->chosen[family]) p->error[family] = family_pattern(family, p->size, &p->pattern[family]);
  return HM_OK;
}

static PetscErrorCode MeasureFamily(const Settings *settings, const Patterns *patterns, Family family, ValueKind kind,
                                    Report *report)
{
  Csr a = patterns->pattern[family];
  char name[64];
  PetscFunctionBeginUser;
  if (!patterns->chosen[family] || !family_allows(family, kind)) PetscFunctionReturn(PETSC_SUCCESS);

  if (kind == RANDOM_VALUES) (void)snprintf(name, sizeof name, "%s", family_names[family]);
  else (void)snprintf(name, sizeof name, "%s/%s", family_names[family], value_names[kind]);
  const char *error = patterns->error[family];
  if (!error) error = family_values(family, kind, &settings->size, &a);
  PetscCheck(!error, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "Cannot generate %s: %s", name, error);

  PetscCall(MeasureMatrix(settings, name, &a, report));
  Print(settings, name, &a, report);
  free(a.value);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The rows of the report that one kind of value has. */
typedef struct {
  int large, small, end;
} Section;

static void Summarize(const char name[], ValueKind kind, const Section *rows, Report *report)
{
  char large[64] = "the large families", small[64] = "the small stencil and the files";
  if (kind != RANDOM_VALUES) {
    (void)snprintf(large, sizeof large, "the large families with %s values", value_names[kind]);
    (void)snprintf(small, sizeof small, "the small stencil with %s values", value_names[kind]);
  }
  ReportSummarize(report, name, SPEED_UP, rows->large, rows->small, large);
  ReportSummarize(report, name, SPEED_UP, rows->small, rows->end, small);
}

static PetscErrorCode ChooseMatrices(const Settings *settings, PetscBool families[], PetscBool kinds[])
{
  PetscBool given, any = PETSC_FALSE;
  PetscFunctionBeginUser;
  PetscCall(Choose("-family", family_names, FAMILIES, settings->files ? PETSC_FALSE : PETSC_TRUE, families));
  PetscCall(Choose("-values", value_names, VALUE_KINDS, PETSC_FALSE, kinds));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-values", &given));
  if (!given) kinds[RANDOM_VALUES] = PETSC_TRUE;

  for (ValueKind kind = 0; kind < VALUE_KINDS; kind++)
    for (Family family = 0; family < FAMILIES; family++)
      if (kinds[kind] && families[family] && family_allows(family, kind)) any = PETSC_TRUE;
  PetscCheck(any || !given, PETSC_COMM_SELF, PETSC_ERR_ARG_INCOMP,
             "-values fits none of the matrices: a file keeps its own, and only the grids and mesh can be symmetric");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunSpmv(const Settings *settings, Report *report)
{
  Patterns patterns = {.size = &settings->size};
  PetscBool kinds[VALUE_KINDS];
  Section rows[VALUE_KINDS];
  PetscFunctionBeginUser;
  report->column = columns;
  report->columns = COLUMNS;
  report->charted = TIME;
  PetscCall(ChooseMatrices(settings, patterns.chosen, kinds));
  PetscCall(WarmUp(settings));

  Progress(settings, "families", "generating");
  (void)hm_share_pieces(FAMILIES, GeneratePattern, &patterns);
  for (ValueKind kind = 0; kind < VALUE_KINDS; kind++) {
    rows[kind].large = report->rows;
    for (Family family = 0; family < FAMILIES; family++) {
      if (family == SMALL7) rows[kind].small = report->rows;
      if (kinds[kind]) PetscCall(MeasureFamily(settings, &patterns, family, kind, report));
    }
    for (PetscInt f = 0; kind == RANDOM_VALUES && f < settings->files; f++)
      PetscCall(MeasureFile(settings, settings->file[f], report));
    rows[kind].end = report->rows;
  }
  for (Family family = 0; family < FAMILIES; family++) csr_free(&patterns.pattern[family]);

  for (PetscInt s = 0; s < settings->subjects; s++)
    for (ValueKind kind = 0; kind < VALUE_KINDS; kind++)
      Summarize(settings->subject[s].label, kind, &rows[kind], report);
  PetscFunctionReturn(PETSC_SUCCESS);
}
