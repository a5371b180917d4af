/* Jacobians by coloured finite differences. */
#pragma once

#include "petsc/compat/compat.h"

/* The parent's, with its vectors kept on the host, where it perturbs them and reads the differences. */
PetscErrorCode HmMatFDColoringApply(Mat J, MatFDColoring coloring, Vec x, void *context);
