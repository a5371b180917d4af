/* What hipmat needs of the private data of SeqDense, whose header PETSc does not install. The public interface does not
   tell who owns the array. mat/dense/parent.c tries this description on a real matrix before any becomes ours. */
#pragma once

#include "petsc/compat/compat.h"

/* The start of a sequential matrix's `data`. Fields that we never touch have no real name. */
typedef struct {
  PetscScalar *array, *unplaced_array;
  PetscBool flag0;
  PetscInt number0;
  void *pointer0;
  PetscBLASInt number1;
  void *pointers1[3];
  PetscBLASInt stride, number2;
  PetscBool lent;
} HmSeqDense;

static inline HmSeqDense *HmDenseHostData(Mat local) { return local->data; }
