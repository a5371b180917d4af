/* Whose code a function is, and who is calling. */
#pragma once

#include "petsc/compat/compat.h"

/* False only for a function that PETSc exports. */
PetscBool HmIsProgramCode(const void *function);
/* True for a function that lies in neither PETSc nor hipmat. */
PetscBool HmIsForeignCode(const void *function);
/* The name of the exported function that holds this address, or "". */
const char *HmFunctionAt(const void *address);

typedef struct {
  /* The innermost public function on the stack that does more than hand out an array, or "the application". */
  const char *name;
  PetscBool in_program;          /* the program's code is running, itself or as a callback of that function */
  PetscBool at_once;             /* no other function lies between that one and hipmat */
  PetscBool called_by_program;   /* that, and the program called it */
  PetscBool called_from_outside; /* the same, but SLEPc counts too */
} HmCaller;
/* It takes some microseconds. */
HmCaller HmFindCaller(void);
/* Whether no more than that many of PETSc's functions lie between hipmat and the program. */
PetscBool HmProgramIsWithin(int calls);
