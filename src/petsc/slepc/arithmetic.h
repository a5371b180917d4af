/* Products, sums and norms of bases. The small matrices are SLEPc's, and stay on the host. */
#pragma once

#include "petsc/slepc/basis.h"

void HmBasisSetArithmeticOps(BV bv);
/* SLEPc's bases take any operand of their type's name for one of themselves. This lets them meet one of ours. */
PetscErrorCode HmBasisAcceptOurs(BV host);
