/* What hipmat needs of the private data of SeqAIJ and MPIAIJ, whose headers PETSc does not install. The public
   interface tells neither who owns the arrays nor whether they are out. mat/parent.c tries these descriptions on a
   real matrix before any becomes ours. */
#pragma once

#include "petsc/compat/compat.h"

/* The start of a sequential matrix's `data`; SeqSBAIJ's is the same. Fields that we never touch have no real name. */
typedef struct {
  PetscBool flag0;
  PetscInt numbers0[2];
#if PETSC_VERSION_LT(3, 22, 0)
  PetscBool joined; /* values and pattern are one allocation */
#endif
  PetscInt number1;
  void *pointers0[3];
  PetscBool flag2;
  PetscInt number2, longest_row;
  PetscBool flags3[2], owns_pattern, owns_values;
  Mat_CompressedRow filled_rows;
  PetscInt entries, *start, *column, *diagonal;
#if PETSC_VERSION_LT(3, 25, 0)
  PetscInt number3;
  PetscBool flag4;
#else
  PetscObjectState state0;
  PetscBool flag4;
  PetscInt number3;
#endif
  PetscScalar *value;
  void *pointers1[4];
  PetscBool flag5;
  int holds; /* ours. It lies in PETSc's padding, so it starts as zero and moves with the arrays */
  Mat pattern_owner;
  void *pointer2;

  /* MatSeqAIJGetArray() and its kin call these if they are set. */
  PetscErrorCode (*get)(Mat, PetscScalar **), (*restore)(Mat, PetscScalar **);
  PetscErrorCode (*get_read)(Mat, const PetscScalar **), (*restore_read)(Mat, const PetscScalar **);
  PetscErrorCode (*get_write)(Mat, PetscScalar **), (*restore_write)(Mat, PetscScalar **);
  PetscErrorCode (*get_csr)(Mat, const PetscInt **, const PetscInt **, PetscScalar **, PetscMemType *);
} HmSeqAIJ;

_Static_assert(offsetof(HmSeqAIJ, pattern_owner) - offsetof(HmSeqAIJ, flag5) == sizeof(void *),
               "the count of holds must fit in PETSc's padding");

#if PETSC_VERSION_LT(3, 22, 0)
#define HmAIJArraysAreJoined(aij) ((aij)->joined)
#define HmAIJFreeValues(aij) PetscFree((aij)->value)
#else
#define HmAIJArraysAreJoined(aij) PETSC_FALSE
#define HmAIJFreeValues(aij) PetscShmgetDeallocateArray((void **)&(aij)->value)
#endif

/* Whether HmSeqAIJ has been compared with this version's source. */
#define HM_AIJ_LAYOUT_IS_KNOWN PETSC_VERSION_LT(3, 27, 0)

/* The start of a parallel matrix's `data`. */
typedef struct {
  Mat block[2];
  PetscMPIInt numbers[2];
  PetscBool ignores_remote; /* MAT_IGNORE_OFF_PROC_ENTRIES */
} HmMPIAIJ;

/* From 3.19 on, a matrix without preallocation collects its entries in a hash table, with other ops. */
#if PETSC_VERSION_LT(3, 19, 0)
#define HM_IF_HASHING(...)
#define HmMatIsHashing(A) ((void)(A), PETSC_FALSE)
#else
#define HM_IF_HASHING(...) __VA_ARGS__
#define HmMatIsHashing(A) ((A)->hash_active)
#endif
