/* KSPMatSolve() with host matrices, for a method that takes all columns at once. */
#pragma once

#include <petscksp.h>

typedef PetscErrorCode (*HmBlockSolve)(KSP ksp, Mat B, Mat X);

/* Gives `solve` densehip copies of those that are host dense matrices, and copies the solution back, also after an
   error. The method's work blocks are duplicates of these, so its products and its preconditioner stay on the device.
 */
PetscErrorCode HmSolveOnDeviceCopies(HmBlockSolve solve, KSP ksp, Mat B, Mat X);
