/* What a densehip matrix keeps beside the host type's data, in `spptr`.

   It is PETSc's SeqDense or MPIDense with other ops. It keeps the parent's type name, since PETSc's solvers,
   conversions and products ask for that exactly. The parent owns the host's array, whose columns may be out of date. A
   parallel matrix has no entries itself: its local matrix is ours too. */
#pragma once

#include "petsc/mat/dense/columns.h"
#include "petsc/mat/dense/parent.h"

typedef struct {
  HmWindow window;    /* made on first use; until then the host's array is all there is */
  PetscBool borrowed; /* the columns are another matrix's, or a basis's */
  PetscBool pinned;   /* PETSc has kept a pointer into the array, which is therefore held for good */
  int holds, read_holds;
} HmDenseView;

typedef struct {
  HmDenseView view, unplaced;
  int in_parent; /* a count; while it is positive, the host's array is current and is given out without a hold */
  Vec column;
  PetscBool column_is_out, part_is_out;
} HmDenseState;

static inline PetscBool HmDenseIsOurs(Mat A)
{
  return !HM_NATIVE && A->spptr && HmMatIsDense(A) ? PETSC_TRUE : PETSC_FALSE;
}
static inline HmDenseState *HmDenseStateOf(Mat A) { return A->spptr; }

/* `set_methods` gives a matrix our ops. Many of them make matrices of ours, hence the pointer. */
void HmDenseSetClass(PetscErrorCode (*set_methods)(Mat));
/* Makes a host dense matrix ours, with its entries, and leaves any other alone. Nothing is copied yet. */
PetscErrorCode HmDenseAdopt(Mat A);
PetscErrorCode HmDenseDestroyState(Mat A);
/* Fails while a column vector or a sub-matrix is out. */
PetscErrorCode HmDenseCheckNothingIsOut(Mat A);

/* Ends the view's holds and drops its columns, without fetching them. */
PetscErrorCode HmDenseEndView(HmDenseView *view);
/* Makes a sequential matrix of ours, whose host array must be the window's, stand for that until its view ends. */
PetscErrorCode HmDenseBorrow(Mat A, HmWindow window);

/* This rank's entries of a matrix of ours. It is not a new reference. */
PetscErrorCode HmDenseGetWindow(Mat A, HmWindow *window);
/* For any matrix: whether this rank's entries are best worked on by kernels. Not so if they are not ours, do not fit,
   or would be copied back at once. If they are, it gives them. */
PetscErrorCode HmDenseChooseDevice(Mat A, PetscBool *on_device, HmWindow *window);
/* For any matrix, or NULL: prepares for host code that goes to the array without asking for it. */
PetscErrorCode HmDenseUseOnHost(Mat A, hm_access access);
/* The same for code that keeps the pointer. */
PetscErrorCode HmDensePin(Mat A);
