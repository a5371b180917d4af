/* Sends calls of one of PETSc's exported functions to another. */
#pragma once

#include "petsc/compat/compat.h"

typedef struct {
  const char *name;
  void (*replacement)(void);
} HmRedirection;
/* The replacement must have the function's type, and can call the original by its name. */
#define HM_REDIRECTION(function, replacement)                                                                          \
  {                                                                                                                    \
#function, (void (*)(void))(1 ? (replacement) : (function))                                                        \
  }

/* For PETSc's own calls. Takes a table that lasts and ends with {NULL}. It is in force from the program's first request
   for our types until PetscFinalize(). */
PetscErrorCode HmRedirect(const HmRedirection table[]);
/* For the calls of the program, and of every library but PETSc's that is loaded at that request, this one included. So
   a replacement cannot call the original by its name. Takes one table, and is never undone. */
void HmRedirectProgram(const HmRedirection table[]);
/* Whether each function of the table has been redirected. */
PetscBool HmIsRedirected(const HmRedirection table[]);
