/* Operators that are made of other matrices: nests, sums and products, transposes, normal equations, Schur complements
   and low-rank updates. Their vectors belong where those of their parts do. */
#pragma once

#include "petsc/compat/compat.h"

/* What an operator has among its parts. */
typedef struct {
  PetscBool device, host; /* matrices with entries */
  PetscBool host_aij;     /* those that could be converted */
  PetscBool shell;        /* the program's code, which may multiply with anything */
  PetscBool callback;     /* that, or the function of a finite difference */
} HmOperatorParts;

/* Adds to `parts`. A may be NULL. */
PetscErrorCode HmOperatorSurvey(Mat A, HmOperatorParts *parts);
/* Has MatCreateVecs() give device vectors, for A and for each part that has no entries of its own. */
PetscErrorCode HmOperatorUseDeviceVectors(Mat A);
/* Whether the program has replaced an op that solvers use, so that the entries do not tell all. */
PetscBool HmMatHasOwnArithmetic(Mat A);
/* Gives each assembled host AIJ part that type, in place, unless it has arithmetic of its own. */
PetscErrorCode HmOperatorConvert(Mat A, MatType type);
/* False for a compound operator, a shell, a diagonal or LMVM matrix, and one without a type. */
PetscBool HmMatHasEntries(Mat A);
