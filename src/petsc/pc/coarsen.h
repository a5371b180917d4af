/* One level of GAMG, built on the device. */
#pragma once

#include "amg/amg.h"
#include "petsc/pc/modes.h"

#include <petscpc.h>

typedef struct {
  hm_amg_settings amg;
  PetscInt smoothing_steps;
  PetscReal least, largest; /* eigenvalues of D^-1 A; they are estimated unless the largest is positive */
} HmCoarseningSettings;

typedef struct {
  Mat P, coarse; /* NULL if no node has a neighbour */
  HmModes modes;
  PetscReal least, largest;
} HmCoarsening;

PetscErrorCode HmCoarsenRegisterEvents(void);
/* Collective. If the host must do it instead, `done` is false and hm_error_text() says why. The caller frees what is in
   `result` either way. */
PetscErrorCode HmCoarsen(PC pc, Mat A, const HmModes *modes, const HmCoarseningSettings *settings, HmCoarsening *result,
                         PetscBool *done);
