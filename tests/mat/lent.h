/* Matrices whose arrays the program can see. */
#pragma once

#include "pairs.h"

/* Of the diagonal and the off-diagonal block. */
typedef struct {
  PetscInt *start[2], *column[2];
  PetscScalar *value[2];
} Lent;

/* REPEATED is reversed, with each entry split into two halves. */
typedef enum { SORTED, REVERSED, REPEATED } Order;

/* A matrix of ours with the entries of `host`, on arrays that stay the caller's. */
PetscErrorCode CreateOnLentArrays(Mat host, Order order, Lent *arrays, Mat *A);
PetscErrorCode FreeLent(Lent *arrays);
/* The same with arrays of its own. */
PetscErrorCode CreateInOrder(Mat host, Order order, Mat *A);

PetscErrorCode HoldValues(Mat A, PetscScalar *values[2]);
PetscErrorCode RestoreValues(Mat A, PetscScalar *values[2]);
/* Gives both matrices the same new values: the host's in the proper way, and ours through `values` alone. */
PetscErrorCode Overwrite(Pair A, PetscScalar *const values[2], uint64_t seed);
