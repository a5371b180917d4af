/* Dense times dense, where A is densehip: tall times small (AB, ABt), and the inner products of two tall ones (AtB). */
#pragma once

#include "petsc/compat/compat.h"

/* Collective. All three must be dense and of one kind, sequential or parallel; any of them may be a host matrix. */
PetscErrorCode HmDenseMultiply(MatProductType type, Mat A, Mat B, Mat C);
