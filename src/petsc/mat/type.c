#include "petsc/mat/type.h"

#include "petsc/mat/adopt.h"
#include "petsc/mat/coloring.h"
#include "petsc/mat/convert.h"
#include "petsc/mat/coo.h"
#include "petsc/mat/coo_interface.h"
#include "petsc/mat/dense/type.h"
#include "petsc/mat/derived.h"
#include "petsc/mat/diagonal.h"
#include "petsc/mat/factor.h"
#include "petsc/mat/local_rows.h"
#include "petsc/mat/multiply.h"
#include "petsc/mat/parent.h"
#include "petsc/mat/product_choice.h"
#include "petsc/mat/settings.h"
#include "petsc/mat/sor.h"
#include "petsc/mat/state.h"
#include "petsc/mat/update.h"
#include "petsc/mat/vectors.h"
#include "petsc/mat/view.h"

static PetscErrorCode PreallocateSeqSELL(Mat A, PetscInt most, const PetscInt lengths[])
{
  return MatSeqAIJSetPreallocation(A, most, lengths);
}

static PetscErrorCode PreallocateMPISELL(Mat A, PetscInt d_most, const PetscInt d_lengths[], PetscInt o_most,
                                         const PetscInt o_lengths[])
{
  return MatMPIAIJSetPreallocation(A, d_most, d_lengths, o_most, o_lengths);
}

typedef void (*Function)(void);

static PetscErrorCode Compose(Mat A, PetscBool ours)
{
  const HmParent *parent = HmMatParent(A);
  const bool parallel = HmMatIsParallel(A), sell = HmMatFamily(A) == HM_SELL_FAMILY;
  const struct {
    const char *name;
    bool applies;
    Function ours, parents;
  } functions[] = {
      {"MatSetPreallocationCOO_C", true, (Function)HmMatSetPreallocationCOO, (Function)parent->preallocate_coo},
      {"MatSetPreallocationCOOLocal_C", true, (Function)HmMatSetPreallocationCOOLocal, NULL},
      {"MatSetValuesCOO_C", true, (Function)HmMatSetValuesCOO, (Function)parent->set_values_coo},
      {"MatRetrieveValues_C", true, (Function)HmMatRetrieveValues, (Function)parent->retrieve_values},
      {"MatProductSetFromOptions_anytype_C", true, (Function)HmMatProductSetFromOptions, NULL},
      {"MatMPIAIJGetLocalMatMerge_C", parallel, (Function)HmMatGetLocalMatMerge, NULL},
      {"MatHIPSPARSESetUseCPUSolve_C", HM_NATIVE_HIP, (Function)HmMatSetHostSolve, NULL},
      {"MatSeqSELLSetPreallocation_C", sell && !parallel, (Function)PreallocateSeqSELL, NULL},
      {"MatMPISELLSetPreallocation_C", sell && parallel, (Function)PreallocateMPISELL, NULL},
  };
  PetscFunctionBegin;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(functions); i++) {
    const Function function = ours ? functions[i].ours : functions[i].parents;
    if (functions[i].applies) PetscCall(PetscObjectComposeFunction((PetscObject)A, functions[i].name, function));
  }

  if (sell) PetscCall(HmMatComposeSliceFunctions(A, ours));
  if (!ours) PetscCall(PetscObjectCompose((PetscObject)A, HM_COO_PLAN, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* MatHeaderMerge() calls this without a type name, having set aside what is composed with the matrix. */
static PetscErrorCode Destroy(Mat A, PetscBool parallel)
{
  const HmMatState *state = A->spptr;
  PetscErrorCode (*destroy)(Mat) = HmMatParentOf(parallel)->ops.destroy;
  PetscFunctionBegin;
  if (state && state->destroy) destroy = state->destroy;

  PetscCall(((PetscObject)A)->type_name ? HmMatRestoreParent(A) : HmMatDropState(A));
  PetscCall(destroy(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroySequential(Mat A) { return Destroy(A, PETSC_FALSE); }
static PetscErrorCode DestroyParallel(Mat A) { return Destroy(A, PETSC_TRUE); }

static PetscErrorCode SetFromOptions(Mat A, HmOptionItems items)
{
  PetscFunctionBegin;
  if (HmMatParent(A)->ops.setfromoptions) PetscCall(HmMatParent(A)->ops.setfromoptions(A, items));
  PetscCall(HmSettingsSetFromOptions(A, items));
  PetscCall(HmMatHideVecType(A)); /* from -mat_vec_type */
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The factor's header replaces the matrix's, and with it come a host type's vectors and its binding. */
static PetscErrorCode FactorInPlace(Mat A, IS rows, IS columns, const MatFactorInfo *info)
{
  const PetscBool bound = HmIsBoundToCPU(A);
  PetscFunctionBegin;
  PetscCall(HmMatParent(A)->ops.lufactor(A, rows, columns, info));
  HmSetBoundToCPU(A, bound);
  if (!bound) PetscCall(HmMatUseDeviceVectors(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void SetOps(struct _MatOps *ops, PetscBool parallel)
{
  ops->destroy = parallel ? DestroyParallel : DestroySequential;
  ops->view = HmMatView;
  ops->fdcoloringapply = HmMatFDColoringApply;
  ops->getdiagonal = HmMatGetDiagonal;
  ops->setfromoptions = SetFromOptions;
  ops->productsetfromoptions = HmMatProductSetFromOptions;
  if (!parallel) ops->lufactor = FactorInPlace;

  HmMatSetConvertOps(ops);
  HmMatSetDerivedOps(ops, parallel);
  HmMatSetMultiplyOps(ops);
  HmMatSetSOROps(ops, parallel);
  HmMatSetUpdateOps(ops);
  HmMatSetVectorOps(ops);
}

/* The parent's constructor sees by the name who calls it. It may give the matrix back what that held before this
   change of type, which need not be AIJ: see hooks/retyping.c. */
static PetscErrorCode Create(Mat A, HmFamily family, PetscBool parallel)
{
  PetscErrorCode (*parent)(Mat);
  PetscFunctionBegin;
  PetscCall(PetscFunctionListFind(MatList, HmMatParentType(parallel), &parent));
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, HmMatTypeOf(family, parallel)));
  PetscCall(parent(A));
  if (!HmMatIsPlain(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmSettingsInherit(A, NULL, HM_DIAGONAL));
  PetscCall(HmMatAdopt(A, family));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSeqSELL(Mat A) { return Create(A, HM_SELL_FAMILY, PETSC_FALSE); }
static PetscErrorCode CreateMPISELL(Mat A) { return Create(A, HM_SELL_FAMILY, PETSC_TRUE); }
static PetscErrorCode CreateSeqAIJ(Mat A) { return Create(A, HM_AIJ_FAMILY, PETSC_FALSE); }
static PetscErrorCode CreateMPIAIJ(Mat A) { return Create(A, HM_AIJ_FAMILY, PETSC_TRUE); }

/* The first entry with a root name wins, so one that is there already must be changed. */
static PetscErrorCode SetRootName(const char root[], const char sequential[], const char parallel[])
{
  MatRootName entry = MatRootNameList;
  PetscFunctionBegin;
  while (entry && strcmp(entry->rname, root) != 0) entry = entry->next;
  if (!entry) PetscFunctionReturn(MatRegisterRootName(root, sequential, parallel));

  PetscCall(PetscFree(entry->sname));
  PetscCall(PetscFree(entry->mname));
  PetscCall(PetscStrallocpy(sequential, &entry->sname));
  PetscCall(PetscStrallocpy(parallel, &entry->mname));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RegisterSELL(void)
{
  PetscFunctionBegin;
  PetscCall(MatRegister(HM_SEQ_SELL, CreateSeqSELL));
  PetscCall(MatRegister(HM_MPI_SELL, CreateMPISELL));
  PetscCall(SetRootName(MATSELLHIP, HM_SEQ_SELL, HM_MPI_SELL));
  PetscCall(HmFactorRegister(HM_SEQ_SELL));

  /* As root names these resolve to the object's real name, so that setting the type again keeps the matrix. */
  PetscCall(SetRootName(MATSEQSELLHIP, HM_SEQ_SELL, HM_SEQ_SELL));
  PetscCall(SetRootName(MATMPISELLHIP, HM_MPI_SELL, HM_MPI_SELL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RegisterAIJ(void)
{
  PetscFunctionBegin;
  PetscCall(MatRegister(MATSEQAIJHIPSPARSE, CreateSeqAIJ));
  PetscCall(MatRegister(MATMPIAIJHIPSPARSE, CreateMPIAIJ));
  PetscCall(SetRootName(MATAIJHIPSPARSE, MATSEQAIJHIPSPARSE, MATMPIAIJHIPSPARSE));
  PetscCall(HmFactorRegister(MATSEQAIJHIPSPARSE));

  PetscCall(MatRegister(HM_SEQ_AIJ_FOR_SLEPC, CreateSeqAIJ));
  PetscCall(MatRegister(HM_MPI_AIJ_FOR_SLEPC, CreateMPIAIJ));
  PetscCall(SetRootName(MATAIJHIPSPARSE "_hipmat", HM_SEQ_AIJ_FOR_SLEPC, HM_MPI_AIJ_FOR_SLEPC));
  PetscCall(HmFactorRegister(HM_SEQ_AIJ_FOR_SLEPC));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A PETSc with HIP has its own. With CUDA's vectors, which cannot stand for our columns, the names mean host dense. */
static PetscErrorCode RegisterDense(void)
{
  PetscFunctionBegin;
  if (HM_NATIVE_HIP) PetscFunctionReturn(PETSC_SUCCESS);
  if (!HM_NATIVE) PetscCall(HmDenseRegister());

  MatType sequential = HM_NATIVE ? MATSEQDENSE : MATSEQDENSEHIP, parallel = HM_NATIVE ? MATMPIDENSE : MATMPIDENSEHIP;
  PetscCall(SetRootName(MATDENSEHIP, sequential, parallel));
  PetscCall(SetRootName(MATSEQDENSEHIP, sequential, sequential));
  PetscCall(SetRootName(MATMPIDENSEHIP, parallel, parallel));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatRegister(void)
{
  static const HmMatClass class = {SetOps, Compose};
  PetscFunctionBegin;
  PetscCall(MatInitializePackage());
  HmMatSetClass(&class);

  PetscCall(RegisterSELL());
  if (HmMatTypeIsOurs(MATAIJHIPSPARSE)) PetscCall(RegisterAIJ());
  PetscCall(RegisterDense());
  PetscFunctionReturn(PETSC_SUCCESS);
}
