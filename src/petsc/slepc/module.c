/* Replaces the constructors of SLEPc's default bases, svec and mat, so that a program which asks for our matrices or
   vectors also gets our basis. Those of seqaij and mpiaij are passed on, to notice a SLEPc that is loaded late.

   SLEPc chooses device code by the name of the vector type, and our vectors bear the host's. Without this hook an
   eigensolver would need -bv_type hip, or else two vectors would cross the bus in each step. */
#include "petsc/slepc/module.h"

#include "petsc/compat/slepc_symbol.h"
#include "petsc/hooks/wrap_mat.h"
#include "petsc/mat/names.h"
#include "petsc/runtime/counters.h"
#include "petsc/runtime/requests.h"
#include "petsc/slepc/arithmetic.h"
#include "petsc/slepc/basis.h"

typedef PetscErrorCode (*Constructor)(BV);

static Constructor create_svec, create_mat;
static HmMatMethod create_aij[2];
static PetscBool found;

/* A part of a split basis is of its parent's kind. */
static PetscErrorCode Create(BV bv, PetscBool on_device, Constructor on_host)
{
  PetscFunctionBegin;
  if (bv->issplit) on_device = HmBasisIsOurs(bv->splitparent);
  if (on_device) PetscCall(HmBasisCreate(bv, &on_device));

  if (on_device) {
    HmBasisSetArithmeticOps(bv);
  } else {
    PetscCall(on_host(bv));
    PetscCall(HmBasisAcceptOurs(bv));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateDefault(BV bv, Constructor on_host)
{
  PetscBool type_is_given;
  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(((PetscObject)bv)->options, ((PetscObject)bv)->prefix, "-bv_type", &type_is_given));
  const bool on_device = !type_is_given && (HmTypesAreRequestedEverywhere() || HmVecTypeIsRequested());
  PetscCall(Create(bv, on_device ? PETSC_TRUE : PETSC_FALSE, on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSvec(BV bv) { return CreateDefault(bv, create_svec); }
static PetscErrorCode CreateMat(BV bv) { return CreateDefault(bv, create_mat); }
static PetscErrorCode CreateHip(BV bv) { return Create(bv, PETSC_TRUE, create_svec); }

static PetscErrorCode Forget(void)
{
  found = PETSC_FALSE;
  return PETSC_SUCCESS;
}

/* The layout of a basis changes between releases. */
static PetscErrorCode IsTheCompiledRelease(PetscBool *is)
{
  __typeof__(SlepcGetVersionNumber) *get_version = HmSlepcSymbol("SlepcGetVersionNumber");
  PetscInt major = 0, minor = 0;
  PetscFunctionBegin;
  if (get_version) PetscCall(get_version(&major, &minor, NULL, NULL));
  *is = major == SLEPC_VERSION_MAJOR && minor == SLEPC_VERSION_MINOR ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LookForSlepc(void)
{
  __typeof__(BVRegister) *add = found ? NULL : HmSlepcSymbol("BVRegister");
  PetscBool usable = PETSC_FALSE;
  PetscFunctionBegin;
  if (!add) PetscFunctionReturn(PETSC_SUCCESS);
  found = PETSC_TRUE;
  PetscCall(PetscRegisterFinalize(Forget));

  const PetscFunctionList *types = HmSlepcSymbol("BVList");
  PetscCall(IsTheCompiledRelease(&usable));
  if (!usable || !types) {
    HmFallback("the bases of another SLEPc than hipmat was built with", 0, "build hipmat with this SLEPC_DIR");
    PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCall(add(BVHIP, CreateHip));
  PetscCall(PetscFunctionListFind(*types, BVSVEC, &create_svec));
  PetscCall(PetscFunctionListFind(*types, BVMAT, &create_mat));
  PetscCall(add(BVSVEC, CreateSvec));
  PetscCall(add(BVMAT, CreateMat));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ours call their parent's constructor, under their own name. */
static PetscErrorCode CreateAIJ(Mat A, HmMatMethod parent)
{
  PetscFunctionBegin;
  if (HmMatIsOurs(A)) PetscCall(LookForSlepc());
  PetscCall(parent(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSeqAIJ(Mat A) { return CreateAIJ(A, create_aij[0]); }
static PetscErrorCode CreateMPIAIJ(Mat A) { return CreateAIJ(A, create_aij[1]); }

/* With PETSc's own device vectors, SLEPc has device bases itself. */
PetscErrorCode HmSlepcRegister(void)
{
  PetscFunctionBegin;
  if (HM_NATIVE) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmWrapMat(MATSEQAIJ, CreateSeqAIJ, create_aij));
  PetscCall(HmWrapMat(MATMPIAIJ, CreateMPIAIJ, create_aij + 1));
  PetscCall(LookForSlepc());
  PetscFunctionReturn(PETSC_SUCCESS);
}
