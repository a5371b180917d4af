/* The reductions that Newton's method and time steppers use: extremes, the largest quotient and weighted errors. */
#pragma once

#include "petsc/compat/compat.h"

void HmVecSetMeasureOps(struct _VecOps *ops);
