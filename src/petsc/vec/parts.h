/* Local vectors and sub-vectors. Where the entries are contiguous they are the whole's own, on both sides. */
#pragma once

#include "petsc/compat/compat.h"

void HmVecSetPartOps(struct _VecOps *ops);
