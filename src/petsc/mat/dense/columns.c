#include "petsc/mat/dense/columns.h"

#include "petsc/runtime/counters.h"
#include "petsc/vec/state.h"

struct HmColumns {
  int references;
  PetscInt count, stride;
  PetscScalar *host, *device, *own_device;
  PetscBool reserved, too_large;
  HmStorage **storage;
};

static PetscScalar *Entry(const HmColumns *columns, PetscScalar *array, PetscInt row, PetscInt column)
{
  return array ? array + row + (size_t)column * (size_t)columns->stride : NULL;
}

static HmStorage *StorageOf(HmWindow window, PetscInt j) { return window.columns->storage[window.first + j]; }
static hm_buffer *BufferOf(HmWindow window, PetscInt j) { return &StorageOf(window, j)->buffer; }

static hm_range RangeOf(HmWindow window)
{
  return (hm_range){(size_t)window.first_row * sizeof(PetscScalar), (size_t)window.rows * sizeof(PetscScalar)};
}

static PetscErrorCode CreateColumns(PetscInt rows, PetscInt count, PetscInt stride, PetscScalar *host, PetscBool lent,
                                    HmWindow *window)
{
  HmColumns *columns;
  PetscFunctionBegin;
  PetscCall(PetscNew(&columns));
  *columns = (HmColumns){.references = 1, .count = count, .stride = stride, .host = host};
  PetscCall(PetscCalloc1(count, &columns->storage));
  *window = (HmWindow){.columns = columns, .rows = rows, .count = count};

  for (PetscInt j = 0; j < count; j++)
    PetscCall(HmStorageCreate(rows, lent ? Entry(columns, host, 0, j) : NULL, NULL, columns->storage + j));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmWindowCreate(PetscInt rows, PetscInt count, PetscInt stride, PetscScalar *host, PetscBool lent,
                              HmWindow *window)
{
  PetscFunctionBegin;
  PetscCall(CreateColumns(rows, count, stride, host, lent, window));
  for (PetscInt j = 0; j < count; j++) {
    hm_buffer_set_array(BufferOf(*window, j), HM_ON_HOST, Entry(window->columns, host, 0, j), true);
    StorageOf(*window, j)->may_be_aliased = PETSC_TRUE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmWindowAllocate(PetscInt rows, PetscInt count, PetscInt stride, PetscScalar **host, HmWindow *window)
{
  PetscFunctionBegin;
  PetscCall(PetscMalloc((size_t)stride * (size_t)count * sizeof **host, host));
  PetscCall(CreateColumns(rows, count, stride, *host, PETSC_FALSE, window));

  for (PetscInt j = 0; j < count && stride; j++) {
    PetscScalar *column = Entry(window->columns, *host, 0, j);
    hm_buffer_set_array(BufferOf(*window, j), HM_ON_HOST, column, false);
    PetscCall(PetscArrayzero(column + rows, stride - rows));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

HmWindow HmWindowRetain(HmWindow window)
{
  window.columns->references++;
  return window;
}

PetscErrorCode HmWindowDestroy(HmWindow *window)
{
  HmColumns *columns = window->columns;
  PetscFunctionBegin;
  *window = (HmWindow){.columns = NULL};
  if (!columns || --columns->references) PetscFunctionReturn(PETSC_SUCCESS);

  for (PetscInt j = 0; j < columns->count; j++) PetscCall(HmStorageDestroy(columns->storage + j));
  const hm_status status = hm_free(&columns->own_device);
  PetscCall(PetscFree(columns->storage));
  PetscCall(PetscFree(columns));
  PetscFunctionReturn(HmError(status));
}

static void SetDeviceArray(HmColumns *columns, PetscScalar *device, bool has_contents)
{
  columns->device = device;
  columns->reserved = PETSC_TRUE;
  for (PetscInt j = 0; j < columns->count; j++)
    hm_buffer_set_array(&columns->storage[j]->buffer, HM_ON_DEVICE, Entry(columns, device, 0, j), has_contents);
}

void HmWindowLendDeviceArray(HmWindow window, PetscScalar *device) { SetDeviceArray(window.columns, device, true); }

PetscScalar *HmWindowHostAddress(HmWindow window)
{
  return Entry(window.columns, window.columns->host, window.first_row, window.first);
}

PetscInt HmWindowStride(HmWindow window) { return window.columns->stride; }

PetscBool HmWindowIsOnHost(HmWindow window)
{
  for (PetscInt j = 0; j < window.count; j++)
    if (BufferOf(window, j)->sides == HM_ON_DEVICE) return PETSC_FALSE;
  return PETSC_TRUE;
}

unsigned HmWindowSides(HmWindow window)
{
  unsigned sides = 0;
  for (PetscInt j = 0; j < window.count; j++) sides |= BufferOf(window, j)->sides;
  return sides;
}

PetscBool HmWindowIsHeld(HmWindow window)
{
  for (PetscInt j = 0; j < window.count; j++)
    if (BufferOf(window, j)->holds || BufferOf(window, j)->read_holds) return PETSC_TRUE;
  return PETSC_FALSE;
}

uint64_t HmWindowVersion(HmWindow window)
{
  uint64_t sum = 0;
  for (PetscInt j = 0; j < window.count; j++) sum += BufferOf(window, j)->version;
  return HmWindowIsHeld(window) ? 0 : sum;
}

PetscErrorCode HmWindowUseOnHost(HmWindow window, hm_access access)
{
  PetscScalar *column;
  PetscFunctionBegin;
  for (PetscInt j = 0; j < window.count; j++) {
    PetscCall(HmStorageAcquire(StorageOf(window, j), NULL, HM_ON_HOST, access, RangeOf(window), &column));
    if (access & HM_WRITE) PetscCall(HmStorageWritten(StorageOf(window, j), HM_ON_HOST, RangeOf(window)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmWindowHold(HmWindow window, hm_access access)
{
  PetscFunctionBegin;
  PetscCall(HmWindowUseOnHost(window, HM_READ));
  for (PetscInt j = 0; j < window.count; j++)
    (access & HM_WRITE ? hm_buffer_hold : hm_buffer_hold_for_reading)(BufferOf(window, j));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmWindowEndHold(HmWindow window, hm_access access)
{
  for (PetscInt j = 0; j < window.count; j++) {
    (access & HM_WRITE ? hm_buffer_end_hold : hm_buffer_end_hold_for_reading)(BufferOf(window, j));
    StorageOf(window, j)->may_be_aliased = PETSC_TRUE;
  }
}

/* There is no second try, since a vector may by then have given its column device memory of its own. */
PetscErrorCode HmWindowReserve(HmWindow window, PetscBool *fits)
{
  HmColumns *columns = window.columns;
  const size_t bytes = (size_t)columns->stride * (size_t)columns->count * sizeof(PetscScalar);
  PetscFunctionBegin;
  *fits = columns->reserved;
  if (columns->reserved || columns->too_large) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmUseDevice());
  const hm_status status = hm_alloc(bytes, &columns->own_device);
  if (status == HM_ERROR_DEVICE_MEMORY) {
    columns->too_large = PETSC_TRUE;
    HmFallback("a dense matrix or basis that does not fit on the device", bytes, "use more GPUs, or fewer columns");
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  HmCall(status);
  SetDeviceArray(columns, columns->own_device, false);
  *fits = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmWindowAcquire(HmWindow window, hm_access access, hm_panel *panel)
{
  const HmColumns *columns = window.columns;
  PetscScalar *column;
  PetscBool fits;
  PetscFunctionBegin;
  PetscCall(HmWindowReserve(window, &fits));
  PetscCheck(fits, PETSC_COMM_SELF, PETSC_ERR_GPU_RESOURCE,
             "hipmat: Out of device memory for %" PetscInt_FMT " columns of %" PetscInt_FMT " entries", columns->count,
             columns->stride);

  for (PetscInt j = 0; j < window.count; j++)
    PetscCall(HmStorageAcquire(StorageOf(window, j), NULL, HM_ON_DEVICE, access, RangeOf(window), &column));
  *panel = (hm_panel){Entry(columns, columns->device, window.first_row, window.first), window.rows, columns->stride,
                      (int32_t)window.count};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmWindowWritten(HmWindow window, PetscErrorCode error)
{
  for (PetscInt j = 0; j < window.count; j++) {
    if (error) hm_buffer_write_failed(BufferOf(window, j));
    else error = HmStorageWritten(StorageOf(window, j), HM_ON_DEVICE, RangeOf(window));
  }
  return error;
}

PetscErrorCode HmWindowAdd(PetscScalar alpha, HmWindow x, PetscScalar beta, HmWindow y)
{
  const bool copies = alpha == (PetscScalar)1 && beta == (PetscScalar)0;
  const int flops_per_entry = (alpha != (PetscScalar)0 && !copies) + (beta != (PetscScalar)0);
  hm_panel from = {NULL}, to;
  PetscFunctionBegin;
  if (alpha != (PetscScalar)0) PetscCall(HmWindowAcquire(x, HM_READ, &from));
  PetscCall(HmWindowAcquire(y, beta == (PetscScalar)0 ? HM_WRITE : HM_READ_WRITE, &to));
  if (alpha == (PetscScalar)0) from = to;

  PetscCall(HmWindowWritten(y, HmError(copies ? hm_panel_copy(from, to) : hm_panel_add(&alpha, from, &beta, to))));
  PetscCall(HmOperationDone((PetscLogDouble)flops_per_entry * y.rows * y.count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmWindowAttachColumn(HmWindow window, PetscInt column, Vec v)
{
  HmStorage *storage = StorageOf(window, column);
  PetscBool fits;
  PetscFunctionBegin;
  PetscCall(HmWindowReserve(window, &fits));

  storage->references++;
  PetscCall(HmVecPlaceView(v, (HmView){.storage = storage, .offset = window.first_row, .attached = PETSC_TRUE}));
  PetscCall(PetscObjectStateIncrease((PetscObject)v));
  PetscFunctionReturn(PETSC_SUCCESS);
}
