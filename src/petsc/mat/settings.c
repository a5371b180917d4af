#include "petsc/mat/settings.h"

#include "petsc/mat/balance.h"
#include "petsc/mat/state.h"

#define SETTINGS "HipmatSettings"

typedef struct {
  HmFormat format[2]; /* a sequential matrix has only the first */
  hm_sell_request request;
  hm_vendor_algorithm spmv, spmm;
  PetscReal imbalance; /* of the rows, beyond which CSR gives way to HYB; 0 for never */
  PetscBool host_solve, keep_on_device, compress;
} Settings;

static PetscErrorCode GetSettings(Mat A, Settings **settings)
{
  PetscFunctionBegin;
  PetscCall(HmAttached((PetscObject)A, SETTINGS, settings));
  if (*settings) PetscFunctionReturn(PETSC_SUCCESS);

  const HmFormat format = HmMatFamily(A) == HM_SELL_FAMILY ? HM_HYB : HM_CSR;
  PetscCall(PetscNew(settings));
  **settings = (Settings){.format = {format, format},
                          .spmv = HM_VENDOR_ALG2,
                          .spmm = HM_VENDOR_ALG1,
                          .imbalance = HM_DEFAULT_IMBALANCE,
                          .compress = PETSC_TRUE};
  PetscCall(HmAttach((PetscObject)A, SETTINGS, *settings, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Passes A's settings to its blocks, whose mirrors take up the format at their next use. */
static PetscErrorCode Apply(Mat A)
{
  Settings *whole, *part;
  HmBlocks blocks;
  PetscFunctionBegin;
  if (!A->data) PetscFunctionReturn(PETSC_SUCCESS); /* a new level of multigrid, which has no such blocks */
  PetscCall(GetSettings(A, &whole));
  PetscCall(HmMatGetBlocks(A, &blocks));

  for (int b = 0; b < blocks.count; b++) {
    Mat block = blocks.block[b];
    if (!HmMatIsOurs(block)) continue;

    PetscCall(GetSettings(block, &part));
    *part = *whole;
    part->format[HM_DIAGONAL] = whole->format[b];
    if (block->spptr) ((HmMatState *)block->spptr)->has_format = PETSC_FALSE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSettingsInherit(Mat A, Mat model, int block)
{
  Settings *ours, *theirs;
  PetscFunctionBegin;
  if (!model) PetscFunctionReturn(PetscObjectCompose((PetscObject)A, SETTINGS, NULL));

  PetscCall(GetSettings(A, &ours));
  PetscCall(GetSettings(model, &theirs));
  *ours = *theirs;
  ours->format[HM_DIAGONAL] = theirs->format[block];
  PetscCall(Apply(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSettingsGetFormat(Mat A, int block, hm_format *format)
{
  Settings *s;
  PetscFunctionBegin;
  PetscCall(GetSettings(A, &s));
  *format = (hm_format){s->format[block] != HM_CSR, s->request, s->spmv, s->spmm, {.compress = s->compress}};
  if (!format->sell && s->imbalance > 0 && HmMatIsOurs(A) && !HmMatIsParallel(A) && A->data)
    format->sell = HmRowsAreUneven(A, s->imbalance);
  if (s->format[block] == HM_ELL) format->request.long_row = HM_MAX_WIDTH;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSettingsGetHostSolve(Mat A, PetscBool *on_host)
{
  Settings *s = NULL;
  PetscFunctionBegin;
  if (HmMatIsOurs(A)) PetscCall(GetSettings(A, &s));
  *on_host = s ? s->host_solve : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSettingsGetKeepOnDevice(Mat A, PetscBool *keep)
{
  Settings *s;
  PetscFunctionBegin;
  PetscCall(GetSettings(A, &s));
  *keep = s->keep_on_device;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatSetKeepOnDevice(Mat A, PetscBool keep)
{
  Settings *s;
  PetscFunctionBegin;
  PetscValidHeaderSpecific(A, MAT_CLASSID, 1);
  if (!HmMatIsOurs(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(GetSettings(A, &s));
  s->keep_on_device = keep;
  PetscCall(Apply(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatSetFormat(Mat A, int block, HmFormat format)
{
  Settings *s;
  PetscFunctionBegin;
  if (!HmMatIsOurs(A) || HmMatFamily(A) != HM_AIJ_FAMILY) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(GetSettings(A, &s));
  s->format[block] = format;
  s->imbalance = 0;
  PetscCall(Apply(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatSetHostSolve(Mat A, PetscBool on_host)
{
  Settings *s;
  PetscFunctionBegin;
  if (!HmMatIsOurs(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(GetSettings(A, &s));
  s->host_solve = on_host;
  PetscCall(Apply(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const char *name, *help, *legal;
  size_t field;
  PetscInt low, high;
  PetscBool power_of_two;
} Number;

static const Number numbers[] = {
    {"-mat_sell_slice_height", "Rows in a slice", "1, 2, 4, 8, 16, 32 or 64", offsetof(hm_sell_request, height), 1,
     HM_MAX_HEIGHT, PETSC_TRUE},
    {"-mat_sell_spmv_hip_kernel",
     "0 automatic, 1 thread per row, 2-6 two to 32 threads per row, 7 wavefront per slice, 8 equal chunks, 9 block per "
     "slice",
     "0 to 9", offsetof(hm_sell_request, kernel), 0, 9, PETSC_FALSE},
    {"-mat_sell_spmv_hip_blocky", "Wavefronts in a block; for kernel 9, slices in a block", "2, 4, 8, 16 or 32",
     offsetof(hm_sell_request, block_y), 2, 32, PETSC_TRUE},
    {"-mat_sell_chunk_size", "Stored entries in a chunk of kernel 8", "64, 128, 256, 512 or 1024",
     offsetof(hm_sell_request, chunk_size), 64, 1024, PETSC_TRUE},
    {"-mat_sell_spmv_hip_chunksperblock", "Chunks for a block of kernel 8", "1 to 65536, or 0 for automatic",
     offsetof(hm_sell_request, chunks_per_block), 0, 65536, PETSC_FALSE},
    {"-mat_sell_long_row", "Rows longer than this are split off", "1 to 4194303, or 0 for automatic",
     offsetof(hm_sell_request, long_row), 0, HM_MAX_WIDTH, PETSC_FALSE},
    {"-mat_sell_sort_window", "Rows that may be sorted by length together; 1 for none",
     "1 to 32768, or 0 for automatic", offsetof(hm_sell_request, sort_window), 0, HM_MAX_SORT_WINDOW, PETSC_FALSE},
    {"-mat_sell_column_panels", "Ranges of columns that are multiplied in turn", "1 to 64, or 0 for automatic",
     offsetof(hm_sell_request, panels), 0, HM_MAX_PANELS, PETSC_FALSE},
};

static PetscErrorCode SetNumber(Mat A, const Number *number, PetscInt value, hm_sell_request *request)
{
  const char *prefix = ((PetscObject)A)->prefix;
  PetscFunctionBegin;
  PetscCheck(value >= number->low && value <= number->high && !(number->power_of_two && (value & (value - 1))),
             PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_OUTOFRANGE, "-%s%s %" PetscInt_FMT " is not legal: use %s",
             prefix ? prefix : "", number->name + 1, value, number->legal);
  *(int *)((char *)request + number->field) = (int)value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatSetSliceHeight(Mat A, PetscInt height)
{
  Settings *s;
  PetscFunctionBegin;
  PetscCall(GetSettings(A, &s));
  PetscCall(SetNumber(A, numbers, height, &s->request));
  PetscCall(Apply(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const char *name;
  int value;
} Choice;

/* Like PetscOptionsEnum(), which also takes a name behind the enum's prefix, but the error names the option. */
static PetscErrorCode ReadChoice(HmOptionItems PetscOptionsObject, const char option[], const char help[],
                                 const char *enum_prefix, const Choice choices[], int *value)
{
  char given[64], legal[256] = "", text[512];
  const char *current = "";
  PetscBool set;
  PetscFunctionBegin;
  for (const Choice *c = choices; c->name; c++) {
    if (c->value == *value && !*current) current = c->name;
    PetscCall(PetscStrlcat(legal, c == choices ? "" : ", ", sizeof legal));
    PetscCall(PetscStrlcat(legal, c->name, sizeof legal));
  }

  PetscCall(PetscSNPrintf(text, sizeof text, "%s (one of %s)", help, legal));
  PetscCall(PetscOptionsString(option, text, NULL, current, given, sizeof given, &set));
  if (!set) PetscFunctionReturn(PETSC_SUCCESS);

  const char *name = given + (strncasecmp(given, enum_prefix, strlen(enum_prefix)) ? 0 : strlen(enum_prefix));
  while (choices->name && strcasecmp(choices->name, name) != 0) choices++;
  PetscCheck(choices->name, PetscOptionsObject->comm, PETSC_ERR_ARG_OUTOFRANGE, "-%s%s %s is not legal: use %s",
             PetscOptionsObject->prefix ? PetscOptionsObject->prefix : "", option + 1, given, legal);
  *value = choices->value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadVendorOptions(HmOptionItems PetscOptionsObject, Settings *s)
{
  /* The matrix is never in COO form, so the algorithms for that stand for the default. */
  static const Choice formats[] = {{"csr", HM_CSR}, {"ell", HM_ELL}, {"hyb", HM_HYB}, {NULL, 0}};
  static const Choice spmv[] = {
      {"spmv_alg_default", 0}, {"spmv_csr_alg1", 1}, {"spmv_csr_alg2", 2}, {"mv_alg_default", 0}, {"csrmv_alg1", 1},
      {"csrmv_alg2", 2},       {"coomv_alg", 0},     {"spmv_coo_alg1", 0}, {"spmv_coo_alg2", 0},  {NULL, 0}};
  static const Choice spmm[] = {{"alg_default", 0}, {"csr_alg1", 1}, {"csr_alg2", 2}, {"coo_alg1", 0},
                                {"coo_alg2", 0},    {"coo_alg3", 0}, {"coo_alg4", 0}, {NULL, 0}};
  static const struct {
    const char *option, *help;
    int first, last;
  } scopes[] = {{"-mat_hipsparse_storage_format", "Format of the whole matrix", HM_DIAGONAL, HM_OFF_DIAGONAL},
                {"-mat_hipsparse_mult_storage_format", "Format for multiplies", HM_DIAGONAL, HM_OFF_DIAGONAL},
                {"-mat_hipsparse_mult_diag_storage_format", "Format of the diagonal block", HM_DIAGONAL, HM_DIAGONAL},
                {"-mat_hipsparse_mult_offdiag_storage_format", "Format of the off-diagonal block", HM_OFF_DIAGONAL,
                 HM_OFF_DIAGONAL}};
  int spmv_value = s->spmv, spmm_value = s->spmm;
  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(scopes); i++) {
    int format = -1;
    PetscCall(ReadChoice(PetscOptionsObject, scopes[i].option, scopes[i].help, "MAT_HIPSPARSE_", formats, &format));
    for (int b = scopes[i].first; format >= 0 && b <= scopes[i].last; b++) s->format[b] = (HmFormat)format;
    if (format >= 0) s->imbalance = 0;
  }

  PetscCall(ReadChoice(PetscOptionsObject, "-mat_hipsparse_spmv_alg", "hipSPARSE's algorithm for a vector",
                       "HIPSPARSE_", spmv, &spmv_value));
  PetscCall(ReadChoice(PetscOptionsObject, "-mat_hipsparse_spmm_alg", "hipSPARSE's algorithm for a dense matrix",
                       "HIPSPARSE_SPMM_", spmm, &spmm_value));
  if (spmv_value != HM_VENDOR_ALG2) s->imbalance = 0;
  PetscCall(PetscOptionsReal("-mat_hipsparse_max_imbalance", "Longest row over the mean, beyond which csr becomes hyb",
                             NULL, s->imbalance, &s->imbalance, NULL));
  PetscCheck(s->imbalance == 0 || s->imbalance >= 1, PetscOptionsObject->comm, PETSC_ERR_ARG_OUTOFRANGE,
             "-%smat_hipsparse_max_imbalance %g is not legal: use 1 or more, or 0 for no limit",
             PetscOptionsObject->prefix ? PetscOptionsObject->prefix : "", (double)s->imbalance);
  s->spmv = (hm_vendor_algorithm)spmv_value;
  s->spmm = (hm_vendor_algorithm)spmm_value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmSettingsSetFromOptions(Mat A, HmOptionItems PetscOptionsObject)
{
  Settings *settings;
  PetscFunctionBegin;
  PetscCall(GetSettings(A, &settings));
  Settings s = *settings;

  PetscOptionsHeadBegin(PetscOptionsObject, "hipmat matrix options");
  for (const Number *n = numbers; n < numbers + PETSC_STATIC_ARRAY_LENGTH(numbers); n++) {
    PetscInt value = *(int *)((char *)&s.request + n->field);
    PetscBool set;
    PetscCall(PetscOptionsInt(n->name, n->help, NULL, value, &value, &set));
    if (set) PetscCall(SetNumber(A, n, value, &s.request));
  }
  PetscCall(PetscOptionsBool("-mat_sell_compress_values",
                             "Store symmetric or repeated values in fewer bytes, without loss", NULL, s.compress,
                             &s.compress, NULL));
  if (HmMatFamily(A) == HM_AIJ_FAMILY) PetscCall(ReadVendorOptions(PetscOptionsObject, &s));
  PetscCall(PetscOptionsBool("-mat_hipsparse_use_cpu_solve", "Factor and solve on the host",
                             "MatHIPSPARSESetUseCPUSolve", s.host_solve, &s.host_solve, NULL));
  PetscCall(PetscOptionsBool("-mat_hipmat_keep_on_device", "Copy the result of COO assembly only when the host uses it",
                             "HipmatMatSetKeepOnDevice", s.keep_on_device, &s.keep_on_device, NULL));

  *settings = s;
  PetscCall(Apply(A));
  PetscOptionsHeadEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}
