/* -hipmat_check for matrices. A block is a sequential matrix of ours. */
#pragma once

#include "petsc/mat/device_matrix.h"

/* Fails if the device takes its values for current and they are not the host's. The next use then uploads them. */
PetscErrorCode HmMatCheckValues(Mat block, hm_matrix *mirror);
/* The error for a pattern that has changed unannounced. */
PetscErrorCode HmMatReportStalePattern(Mat block);
/* Names the blocks of a parallel matrix after it, for those errors. */
PetscErrorCode HmMatNameBlocks(Mat A);
