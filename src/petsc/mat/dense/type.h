/* Creating, duplicating, converting and destroying densehip matrices. */
#pragma once

#include "petsc/compat/compat.h"

/* Registers densehip, seqdensehip and mpidensehip. */
PetscErrorCode HmDenseRegister(void);
