/* Columns of one host array, with their copy in one device array of the same shape. Each is a storage of its own, so
   that a vector can stand for it, and so that host code which uses one column moves only that. */
#pragma once

#include "dense/panel.h"
#include "petsc/vec/storage.h"

typedef struct HmColumns HmColumns;

/* Some rows of some of the columns. */
typedef struct {
  HmColumns *columns;
  PetscInt first_row, rows, first, count;
} HmWindow;

/* A window on all of new columns, whose entries are in an array that stays the caller's. If that is `lent`, the program
   can see it, and it stays true. */
PetscErrorCode HmWindowCreate(PetscInt rows, PetscInt count, PetscInt stride, PetscScalar *host, PetscBool lent,
                              HmWindow *window);
/* The same for zeros. It gives the caller an array for PetscFree(), whose pages are untouched until they are used. */
PetscErrorCode HmWindowAllocate(PetscInt rows, PetscInt count, PetscInt stride, PetscScalar **host, HmWindow *window);
/* Takes a reference to the columns, for HmWindowDestroy() to drop. That accepts a window of zeros, and leaves one. */
HmWindow HmWindowRetain(HmWindow window);
PetscErrorCode HmWindowDestroy(HmWindow *window);
/* Gives new columns a device array that has their entries, and stays the caller's. */
void HmWindowLendDeviceArray(HmWindow window, PetscScalar *device);

static inline HmWindow HmWindowColumns(HmWindow window, PetscInt first, PetscInt count)
{
  return (HmWindow){window.columns, window.first_row, window.rows, window.first + first, count};
}
static inline HmWindow HmWindowRows(HmWindow window, PetscInt first, PetscInt count)
{
  return (HmWindow){window.columns, window.first_row + first, count, window.first, window.count};
}

/* Its first entry on the host, which need not be current. */
PetscScalar *HmWindowHostAddress(HmWindow window);
PetscInt HmWindowStride(HmWindow window);
/* Whether all of them can be had on the host without a copy. */
PetscBool HmWindowIsOnHost(HmWindow window);
/* The sides on which any column is current: none for zeros that nobody has stored yet. */
unsigned HmWindowSides(HmWindow window);
/* Whether each write on the device would be copied to the host. */
PetscBool HmWindowIsHeld(HmWindow window);
/* It changes whenever the entries may have, and is zero while that cannot be known. */
uint64_t HmWindowVersion(HmWindow window);

/* Makes the host's entries current, and for a write the only ones that are. */
PetscErrorCode HmWindowUseOnHost(HmWindow window, hm_access access);
/* The same, and they stay true until the hold ends. */
PetscErrorCode HmWindowHold(HmWindow window, hm_access access);
void HmWindowEndHold(HmWindow window, hm_access access);

/* Gives the columns their device memory. The first time that it does not fit is counted as a fallback. */
PetscErrorCode HmWindowReserve(HmWindow window, PetscBool *fits);
/* Brings the entries to the device, unless all are to be overwritten. Of windows that overlap, take first those that
   are read. */
PetscErrorCode HmWindowAcquire(HmWindow window, hm_access access, hm_panel *panel);
/* Must follow a write. After an `error`, which it returns, it goes back to the host's entries where they are current.
 */
PetscErrorCode HmWindowWritten(HmWindow window, PetscErrorCode error);

/* Y = alpha X + beta Y on the device. A term whose factor is zero is not read. */
PetscErrorCode HmWindowAdd(PetscScalar alpha, HmWindow x, PetscScalar beta, HmWindow y);

/* Makes `v`, which must be ours, stand for a column until HmVecDetach(). */
PetscErrorCode HmWindowAttachColumn(HmWindow window, PetscInt column, Vec v);
