/* MatGetOrdering() knows a parallel AIJ matrix by its exact name, and for any other returns local numbers, which are
   no permutation. So the registered orderings are wrapped, and send our parallel matrices back in as their parent. */
#include "petsc/mat/mat_impl.h"

static PetscFunctionList originals;

static PetscErrorCode GetOrdering(Mat A, MatOrderingType type, IS *rows, IS *columns)
{
  PetscErrorCode (*original)(Mat, MatOrderingType, IS *, IS *);
  PetscFunctionBegin;
  if (HmMatIsOurs(A) && HmMatIsParallel(A)) {
    char *const name = HmMatPoseAsParent(A);
    const PetscErrorCode error = MatGetOrdering(A, type, rows, columns);
    ((PetscObject)A)->type_name = name;
    PetscFunctionReturn(error);
  }
  PetscCall(PetscFunctionListFind(originals, type, &original));
  PetscCall(original(A, type, rows, columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Finalize(void) { return PetscFunctionListDestroy(&originals); }

PetscErrorCode HmOrderingRegister(void)
{
  const char **names;
  int count;
  PetscFunctionBegin;
  PetscCall(PetscFunctionListDuplicate(MatOrderingList, &originals));
  PetscCall(PetscRegisterFinalize(Finalize));
  PetscCall(PetscFunctionListGet(originals, &names, &count));
  for (int i = 0; i < count; i++)
    if (names[i]) PetscCall(MatOrderingRegister(names[i], GetOrdering));
  PetscCall(PetscFree(names));
  PetscFunctionReturn(PETSC_SUCCESS);
}
