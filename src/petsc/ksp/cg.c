/* hipcg is PETSc's CG with another solve, so it has CG's options, functions and views. What that solve does not do is
   left to CG's own. */
#include "petsc/ksp/cg.h"

#include "petsc/compat/ksp.h"
#include "petsc/ksp/cg_solve.h"
#include "petsc/vec/full_device.h"
#include "petsc/vec/reductions.h"
#include "petsc/vec/vec.h"

#define SCALARS "hipmat_cg_scalars"

static struct {
  PetscErrorCode (*create)(KSP), (*setup)(KSP), (*solve)(KSP), (*view)(KSP, PetscViewer), (*destroy)(KSP);
} parent;

/* Why the settings or the vectors call for PETSc's solve, or NULL. It is the same on all ranks. */
static PetscErrorCode FindObstacle(KSP ksp, const char **obstacle)
{
  const HmCGData *data = ksp->data;
  PetscBool known;
  PetscFunctionBegin;
  *obstacle = NULL;
  PetscCall(HmKrylovDataIsKnown(&known));
  if (!known) *obstacle = "this version of PETSc keeps CG's settings in an unknown way";
  else if (data->single_reduction) *obstacle = "-ksp_cg_single_reduction is set";
  else if (HmCGHasTrustRegion(data)) *obstacle = "it has a radius or a target for the objective";
  else if (ksp->max_it < 1) *obstacle = "it may take no iteration";
  else if (ksp->pc && HmPCScalesSystem(ksp->pc)) *obstacle = "the preconditioner scales the system";
  else if (ksp->work && !HmVecOnDevice(ksp->work[0])) *obstacle = "its vectors are the host's; add -vec_type hip";
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyScalars(void *scalars) { return HmError(hm_cg_destroy(scalars)); }

/* NULL if this rank cannot take part: its preconditioner has failed, or its device is full. */
static PetscErrorCode GetScalars(KSP ksp, hm_cg **scalars)
{
  hm_cg **kept;
  PetscBool fit;
  PetscFunctionBegin;
  *scalars = NULL;
  PetscCall(HmUseDevice());
  PetscCall(HmVecsReserve(ksp->nwork, ksp->work, &fit));
  if (fit) PetscCall(HmVecsReserve(1, &ksp->vec_sol, &fit));
  if (!fit || ksp->reason) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmAttached((PetscObject)ksp, SCALARS, &kept));
  if (!kept) {
    PetscCall(PetscNew(&kept));
    PetscCall(HmAttach((PetscObject)ksp, SCALARS, kept, DestroyScalars));
  }
  if (!*kept) HmCall(hm_cg_create(kept));
  *scalars = *kept;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(KSP ksp)
{
  const char *obstacle;
  hm_cg *scalars = NULL;
  PetscFunctionBegin;
  PetscCall(FindObstacle(ksp, &obstacle));
  if (!obstacle) {
    const PetscErrorCode error = GetScalars(ksp, &scalars);
    PetscReal unable = scalars ? 0 : 1;
    PetscCall(HmVecJoin(ksp->vec_sol, error, 1, &unable, MPIU_MAX));
    if (unable == 0) PetscFunctionReturn(HmCGSolve(ksp, scalars));
    obstacle = "the preconditioner has failed, or the vectors do not fit on the device";
  }

  PetscCall(PetscInfo(ksp, "hipcg runs PETSc's CG, since %s\n", obstacle));
  PetscCall(parent.solve(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* KSPCGUseSingleReduction() sets the solve, even when it switches the variant off. */
static PetscErrorCode SetUp(KSP ksp)
{
  if (ksp->ops->solve == parent.solve) ksp->ops->solve = Solve;
  return parent.setup(ksp);
}

static PetscErrorCode View(KSP ksp, PetscViewer viewer)
{
  const char *obstacle;
  PetscBool ascii;
  PetscFunctionBegin;
  PetscCall(parent.view(ksp, viewer));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &ascii));
  PetscCall(FindObstacle(ksp, &obstacle));
  if (ascii && obstacle) PetscCall(PetscViewerASCIIPrintf(viewer, "  runs PETSc's CG, since %s\n", obstacle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(KSP ksp)
{
  PetscFunctionBegin;
  PetscCall(PetscObjectCompose((PetscObject)ksp, SCALARS, NULL));
  PetscCall(parent.destroy(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(KSP ksp)
{
  PetscFunctionBegin;
  PetscCall(parent.create(ksp));
  parent.setup = ksp->ops->setup;
  parent.solve = ksp->ops->solve;
  parent.view = ksp->ops->view;
  parent.destroy = ksp->ops->destroy;

  ksp->ops->setup = SetUp;
  ksp->ops->solve = Solve;
  ksp->ops->view = View;
  ksp->ops->destroy = Destroy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmCGRegister(void)
{
  PetscFunctionBegin;
  PetscCall(KSPInitializePackage());
  PetscCall(PetscFunctionListFind(KSPList, KSPCG, &parent.create));
  PetscCall(KSPRegister(KSPHIPCG, Create));
  PetscFunctionReturn(PETSC_SUCCESS);
}
