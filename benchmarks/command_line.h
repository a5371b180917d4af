/* PETSc passes over what it does not understand on a command line. These make that an error. */
#pragma once

#include <petscsys.h>

/* Fails on a word that is neither an option nor its value, on a second -f, and on one of `need_values` without one.
   That list ends with NULL. */
PetscErrorCode CheckWords(const char *const need_values[]);
/* Fails on an option of the command line that nothing has read. Until the run is `over`, an option with an underscore
   may yet be read by one of PETSc's objects. */
PetscErrorCode CheckOptionsRead(PetscBool over);
