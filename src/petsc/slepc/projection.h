/* A basis and one vector: the two halves of a Gram-Schmidt step. */
#pragma once

#include "petsc/slepc/basis.h"

void HmBasisSetProjectionOps(BV bv);
