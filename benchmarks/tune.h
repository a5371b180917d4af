/* -mode tune: measures the numbers that depend on the GPU's architecture, and writes them as PETSc options. */
#pragma once

#include "bench.h"

PetscErrorCode RunTune(const Settings *settings, Report *report);
/* Prints the values in force as options, each followed by `separator`. */
PetscErrorCode PrintTuning(FILE *file, const char separator[]);
