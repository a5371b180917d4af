/* The ops that write a vector. */
#pragma once

#include "petsc/compat/compat.h"

void HmVecSetArithmeticOps(struct _VecOps *ops);
