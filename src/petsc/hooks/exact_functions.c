/* Replaces: PETSc's own calls of PetscObjectTypeCompare() (redirect.c), so that our matrices pass for AIJ in a few
   functions.
   Why: those test the exact name, and have no op, registry or composed function.
   Without it: MatAIJGetLocalMat() returns the parallel matrix itself, and the others refuse our types, for the callers
   that symbols.c misses: PETSc itself, a library that is loaded later, and whoever finds them by dlsym(). */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/hooks/redirect.h"
#include "petsc/mat/names.h"
#include "petsc/pc/level_host.h"
#include "petsc/runtime/stack.h"

/* A compiler may put MatKAIJSetAIJ() inside MatCreateKAIJ(). */
static bool NeedsOnlyAIJData(const char function[])
{
  static const char *const names[] = {"MatAIJGetLocalMat", "MatMPIAIJGetLocalMatCondensed", "MatKAIJSetAIJ",
                                      "MatCreateKAIJ"};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(names); i++)
    if (!strcmp(function, names[i])) return true;
  return false;
}

static PetscErrorCode TypeCompare(PetscObject object, const char type[], PetscBool *same)
{
  const void *caller = __builtin_return_address(0);
  PetscCall(PetscObjectTypeCompare(object, type, same));
  if (*same || !object || !type || object->classid != MAT_CLASSID) return PETSC_SUCCESS;

  Mat A = (Mat)object;
  if (HmMatIsOurs(A) && !strcmp(type, HmMatParentType(HmMatIsParallel(A))) && NeedsOnlyAIJData(HmFunctionAt(caller)))
    *same = PETSC_TRUE;

  if (HmMatIsLevel(A) && !strcmp(HmFunctionAt(caller), "MatAIJGetLocalMat")) PetscCall(HmRefuseParallelLevel(A));
  return PETSC_SUCCESS;
}

PetscErrorCode HmExactFunctionsRegister(void)
{
  static const HmRedirection table[] = {HM_REDIRECTION(PetscObjectTypeCompare, TypeCompare), {NULL, NULL}};
  return HmRedirect(table);
}
