/* Sums, copies, scalings and norms of densehip matrices. */
#pragma once

#include "petsc/compat/compat.h"

void HmDenseSetArithmeticOps(Mat A);
/* Gives a new SeqDense the copy that knows densehip. PETSc copies row by row between matrices whose ops differ. */
void HmDenseShareCopy(Mat A);
