/* The host's copy of a level, which is built when somebody asks to see it. */
#pragma once

#include "petsc/pc/level.h"

/* Collective. Makes a level one of our AIJ matrices, with the same identity; leaves other matrices alone. */
PetscErrorCode HmLevelBecomeAIJ(Mat A);
/* For a function that needs AIJ and that one rank may call alone, so that the level cannot become AIJ in it. */
PetscErrorCode HmRefuseParallelLevel(Mat A);
/* Collective. Whatever the host has of the matrix, as a level or as AIJ, gets the device's new values. */
PetscErrorCode HmLevelRefreshHost(Mat A);

/* The ops that one rank may call alone, and that so cannot wait for the others to turn the level into AIJ. */
PetscErrorCode HmLevelGetRow(Mat A, PetscInt row, PetscInt *count, PetscInt **columns, PetscScalar **values);
PetscErrorCode HmLevelGetValues(Mat A, PetscInt m, const PetscInt rows[], PetscInt n, const PetscInt columns[],
                                PetscScalar values[]);
PetscErrorCode HmLevelGetDiagonalBlock(Mat A, Mat *block);
