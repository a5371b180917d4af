/* Replaces the colourings greedy and jp and the coarsening hem, so that our matrices pose as AIJ in them.

   They only read the host's arrays, but test for the exact name mpiaij. Without this hook the colourings refuse a
   parallel matrix of ours, and hem in PETSc 3.18 takes it for a sequential one. */
#include "petsc/hooks/mat_hooks.h"
#include "petsc/mat/parent.h"

#include <petscmatcoarsen.h>

static struct {
  PetscErrorCode (*create)(MatColoring), (*apply)(MatColoring, ISColoring *);
} greedy, jp;

static struct {
  PetscErrorCode (*create)(MatCoarsen), (*apply)(MatCoarsen);
} hem;

static PetscErrorCode ApplyGreedy(MatColoring c, ISColoring *colors)
{
  return HM_POSING(c->mat, greedy.apply(c, colors));
}
static PetscErrorCode ApplyJP(MatColoring c, ISColoring *colors) { return HM_POSING(c->mat, jp.apply(c, colors)); }
static PetscErrorCode ApplyHEM(MatCoarsen c) { return HM_POSING(c->graph, hem.apply(c)); }

#define CREATE(name, Object, parent, ours)                                                                             \
  static PetscErrorCode name(Object object)                                                                            \
  {                                                                                                                    \
    PetscFunctionBegin;                                                                                                \
    PetscCall((parent).create(object));                                                                                \
    (parent).apply = object->ops->apply;                                                                               \
    object->ops->apply = (ours);                                                                                       \
    PetscFunctionReturn(PETSC_SUCCESS);                                                                                \
  }
CREATE(CreateGreedy, MatColoring, greedy, ApplyGreedy)
CREATE(CreateJP, MatColoring, jp, ApplyJP)
CREATE(CreateHEM, MatCoarsen, hem, ApplyHEM)

PetscErrorCode HmGraphRegister(void)
{
  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(MatColoringList, MATCOLORINGGREEDY, &greedy.create));
  PetscCall(MatColoringRegister(MATCOLORINGGREEDY, CreateGreedy));
  PetscCall(PetscFunctionListFind(MatColoringList, MATCOLORINGJP, &jp.create));
  PetscCall(MatColoringRegister(MATCOLORINGJP, CreateJP));
  PetscCall(PetscFunctionListFind(MatCoarsenList, MATCOARSENHEM, &hem.create));
  PetscCall(MatCoarsenRegister(MATCOARSENHEM, CreateHEM));
  PetscFunctionReturn(PETSC_SUCCESS);
}
