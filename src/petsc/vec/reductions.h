/* Dots and norms. The local forms also serve the split-phase calls, such as VecDotBegin(). */
#pragma once

#include "petsc/compat/compat.h"

void HmVecSetReductionOps(struct _VecOps *ops);
