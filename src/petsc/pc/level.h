/* A matrix of multigrid that lives on the device alone: a coarse operator or a prolongator.

   AIJ's code reads its arrays directly, so a level is a type of its own, whose name does not begin with AIJ's. When it
   is asked for more than a solve needs, it turns into one of our AIJ matrices, in place. */
#pragma once

#include "amg/amg.h"
#include "petsc/mat/names.h"
#include "petsc/mat/split_multiply.h"
#include "sparse/triangular/sor.h"

#define HM_LEVEL_PREFIX "hiplevel"
#define HM_LEVEL HM_LEVEL_PREFIX "aij"

/* It stays with the Mat when that becomes AIJ, to compute new values. */
typedef struct {
  hm_parallel_matrix matrix;
  PetscInt *ghost_columns;
  HmMatGhosts ghosts;
  HmFamily family;    /* of the AIJ type that it would become */
  PetscBool parallel; /* whether that is MPIAIJ, which a single rank can have too */
  hm_amg *coarsening; /* that made this operator */
  hm_sor *sor;

  /* This rank's rows with global columns, made when they are first asked for. */
  PetscInt *start, *column;
  PetscScalar *value;
  Mat diagonal_block;
} HmLevel;

PetscBool HmMatIsLevel(Mat A);
/* NULL for a matrix that never was a level. */
PetscErrorCode HmMatGetLevel(Mat A, HmLevel **level);
/* Collective, and fails on all ranks or none. Takes over `matrix` in either case. */
PetscErrorCode HmMatAttachLevel(Mat A, hm_parallel_matrix *matrix, Mat model);
PetscErrorCode HmLevelFreeHostRows(HmLevel *level);

/* This rank's rows of a level or of one of our AIJ matrices. They are borrowed, until the arena ends or A changes. */
PetscErrorCode HmMatGetParallelMatrix(Mat A, hm_arena *arena, hm_parallel_matrix *matrix);
