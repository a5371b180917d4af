/* For the hooks that carry a matrix through a change of type. PETSc destroys the contents and then calls the new
   type's constructor, so they wait between the two in a second matrix, which hangs on the first. */
#pragma once

#include "petsc/compat/compat.h"

/* Whether the destructor was called for a change of type. */
PetscBool HmMatIsBeingRetyped(Mat A);
/* Whether the option -mat_type, under A's prefix, names one of our types. */
PetscErrorCode HmMatOptionNamesOurs(Mat A, PetscBool *ours);
/* The same under any prefix, for a matrix that has none yet. A DM's option does not reach other matrices. */
PetscErrorCode HmAnyMatOptionNamesOurs(PetscBool *ours);

/* An empty matrix of A's size and communicator. */
PetscErrorCode HmMatCreateHolder(Mat A, MatType type, Mat *holder);
/* Takes over the reference to `holder`. */
PetscErrorCode HmMatKeepHolder(Mat A, Mat holder);
/* In a destructor: moves the contents to a holder, and leaves A with empty ones of the same type to be destroyed. */
PetscErrorCode HmMatSetContentsAside(Mat A);
/* In the constructor of the AIJ type `type`: gives A back what was set aside in this change of type, if that was of
   this type, or if it was matrix-free and one of our types is being made. */
PetscErrorCode HmMatRecoverContents(Mat A, MatType type, PetscBool *recovered);
