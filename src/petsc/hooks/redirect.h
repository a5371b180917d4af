/* Sends PETSc's own calls of one of its exported functions to another. */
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

/* Takes a table that lasts and ends with {NULL}. It is in force from the program's first request for our types until
   PetscFinalize(). */
PetscErrorCode HmRedirect(const HmRedirection table[]);
/* Whether each function of the table has been redirected. */
PetscBool HmIsRedirected(const HmRedirection table[]);
