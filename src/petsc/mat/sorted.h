/* A program may give AIJ rows in any order, and with repeated columns. Factorisations, PETSc's too, tell the two
   triangles apart by their places in the row, and PETSc's exchanges of rows between ranks lose repeated entries. */
#pragma once

#include "petsc/compat/compat.h"

/* Collective. A new reference to the AIJ matrix A if its rows ascend strictly; else a host copy whose rows do. */
PetscErrorCode HmMatGetSorted(Mat A, Mat *sorted);
