/* The Mat type of a level: what it does on the device. */
#pragma once

#include "petsc/mat/multiply.h"
#include "petsc/pc/level.h"

/* NULL unless MatMult() with A is a level's. */
HmArrayMultiply HmLevelArrayMultiply(Mat A);
/* Collective. Takes over `matrix`, on failure too. The level gets the family and settings of `model`. */
PetscErrorCode HmLevelCreate(Mat model, hm_parallel_matrix *matrix, Mat *A);
/* Collective. Makes `coarse` the product P^T A P for MatPtAP() with MAT_REUSE_MATRIX. It takes over the coarsening. */
PetscErrorCode HmLevelSetGalerkin(Mat coarse, Mat A, Mat P, hm_amg **coarsening);
