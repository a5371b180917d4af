/* -ksp_type hipgather: the ranks that share a GPU hand their rows to one of them, which solves on the device. */
#pragma once

#include "petsc/compat/compat.h"

PetscErrorCode HmGatherRegister(void);
