/* -mode block: MatMatMult with eight columns of densehip, beside one MatMult. */
#include "reference.h"

#if defined(PETSC_HAVE_CUDA) && HM_BACKEND_NVIDIA
#define DEVICE_DENSE MATDENSECUDA /* densehip means the host's type there */
#else
#define DEVICE_DENSE MATDENSEHIP
#endif

enum { WIDTH = 8 };
enum { ROWS, ONE, TIME, RATIO, ON_BUS, COLUMNS };
static const Column columns[COLUMNS] = {
    [ROWS] = {"rows", NULL, 0},
    [ONE] = {"one_multiply_us", "1 column us", 1},
    [TIME] = {"block_us", "8 columns us", 1},
    [RATIO] = {"block_over_one", "ratio", 2},
    [ON_BUS] = {"bytes_on_bus_per_call", "bytes on bus", 0},
};

typedef struct {
  const Settings *settings;
  const Subject *subject;
  const Reference *reference; /* one for each column */
  Row *row;
  Mat A, X, Y;
  Vec x, y;
} Trial;

static PetscErrorCode MultiplyOne(void *context)
{
  const Trial *t = context;
  return MatMult(t->A, t->x, t->y);
}

static PetscErrorCode MultiplyBlock(void *context) { return MatProductNumeric(((Trial *)context)->Y); }

static PetscErrorCode CountBytesOnBus(double *bytes)
{
  PetscInt64 up, down;
  PetscFunctionBeginUser;
  PetscCall(HipmatGetCounter("bytes to device", &up));
  PetscCall(HipmatGetCounter("bytes to host", &down));
  *bytes = (double)(up + down);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOperands(Trial *t)
{
  const Csr *csr = t->reference->csr;
  PetscScalar *array;
  PetscFunctionBeginUser;
  PetscCall(CreateMatrix(t->subject, csr, &t->A));
  PetscCall(MatCreateVecs(t->A, &t->x, &t->y));
  PetscCall(FillVector(t->x, t->reference->x));

  PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, csr->columns, WIDTH, NULL, &t->X));
  PetscCall(MatDenseGetArray(t->X, &array));
  for (size_t j = 0; j < WIDTH; j++)
    PetscCall(PetscArraycpy(array + j * (size_t)csr->columns, t->reference[j].x, csr->columns));
  PetscCall(MatDenseRestoreArray(t->X, &array));

  if (!t->subject->peer) PetscCall(MatConvert(t->X, DEVICE_DENSE, MAT_INPLACE_MATRIX, &t->X));
  PetscCall(MatMatMult(t->A, t->X, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &t->Y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Measure(void *context)
{
  Trial *t = context;
  const size_t rows = (size_t)t->reference->csr->rows;
  double *value = t->row->value, one, block, before, after;
  const PetscScalar *result;
  PetscFunctionBeginUser;
  PetscCall(CreateOperands(t));
  PetscCall(TimeCalls(t->settings, MultiplyOne, t, &one));
  PetscCall(TimeCalls(t->settings, MultiplyBlock, t, &block));

  PetscCall(CountBytesOnBus(&before));
  PetscCall(MultiplyBlock(t));
  PetscCall(CountBytesOnBus(&after));
  value[ROWS] = (double)rows;
  value[ONE] = 1e6 * one;
  value[TIME] = 1e6 * block;
  value[RATIO] = block / one;
  value[ON_BUS] = after - before;

  PetscCall(ReferenceCheckVector(t->reference, t->y, 1, "one column", t->row));
  PetscCall(MatDenseGetArrayRead(t->Y, &result));
  for (size_t j = 0; j < WIDTH; j++) ReferenceCheck(t->reference + j, result + j * rows, 1, "the block", t->row);
  PetscCall(MatDenseRestoreArrayRead(t->Y, &result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureSubject(const char group[], Trial *t, Report *report)
{
  PetscFunctionBeginUser;
  Progress(t->settings, group, t->subject->label);
  PetscCall(ReportAdd(report, group, t->subject->label, &t->row));
  t->row->peer = t->subject->peer;
  PetscCall(Attempt(Measure, t, t->row));

  PetscCall(MatDestroy(&t->Y));
  PetscCall(MatDestroy(&t->X));
  PetscCall(MatDestroy(&t->A));
  PetscCall(VecDestroy(&t->x));
  PetscCall(VecDestroy(&t->y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MeasureFamily(const Settings *settings, Family family, Report *report)
{
  const char *name = family_names[family];
  Reference reference[WIDTH];
  Csr a = {0};
  PetscFunctionBeginUser;
  Progress(settings, name, "generating");
  const char *error = family_pattern(family, &settings->size, &a);
  if (!error) error = family_values(family, RANDOM_VALUES, &settings->size, &a);
  PetscCheck(!error, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE, "Cannot generate %s: %s", name, error);
  for (int j = 0; j < WIDTH; j++) PetscCall(ReferenceCreate(&a, settings->size.seed * WIDTH + j, reference + j));

  for (PetscInt s = 0; s < settings->subjects; s++) {
    Trial trial = {.settings = settings, .subject = settings->subject + s, .reference = reference};
    PetscCall(MeasureSubject(name, &trial, report));
  }
  Progress(settings, NULL, NULL);
  printf("\n%s: %.0f rows, %.0f entries\n", name, (double)a.rows, (double)csr_entries(&a));
  ReportPrint(report);

  for (int j = 0; j < WIDTH; j++) PetscCall(ReferenceDestroy(reference + j));
  csr_free(&a);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RunBlock(const Settings *settings, Report *report)
{
  PetscBool chosen[FAMILIES], given;
  PetscFunctionBeginUser;
  report->column = columns;
  report->columns = COLUMNS;
  report->charted = TIME;
  PetscCall(Choose("-family", family_names, FAMILIES, PETSC_FALSE, chosen));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-family", &given));
  if (!given) chosen[STENCIL27] = PETSC_TRUE;

  for (Family family = 0; family < FAMILIES; family++)
    if (chosen[family]) PetscCall(MeasureFamily(settings, family, report));
  PetscFunctionReturn(PETSC_SUCCESS);
}
