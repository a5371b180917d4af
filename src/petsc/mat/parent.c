#include "petsc/mat/parent.h"

#include "petsc/compat/aij.h"
#include "petsc/mat/host_csr.h"

#define ANY_PRODUCT "MatProductSetFromOptions_anytype_C"

static HmParent parents[2];
static PetscBool learned;

const HmParent *HmMatParentOf(PetscBool parallel) { return parents + parallel; }

struct _MatOps *HmMatLastingOps(Mat A)
{
  return HmMatIsHashing(A) ? (struct _MatOps *)((char *)A->data + HmMatParent(A)->saved_ops) : A->ops;
}

/* A 1 x 1 matrix that options such as -mat_seqaij_type and -mat_view do not reach. */
typedef struct {
  Mat mat;
  PetscOptions no_options;
} Specimen;

static PetscErrorCode CreateSpecimen(PetscBool parallel, Specimen *specimen)
{
  PetscFunctionBegin;
  PetscCall(PetscOptionsCreate(&specimen->no_options));
  PetscCall(MatCreate(PETSC_COMM_SELF, &specimen->mat));
  PetscCall(PetscObjectSetOptions((PetscObject)specimen->mat, specimen->no_options));
  PetscCall(MatSetSizes(specimen->mat, 1, 1, 1, 1));
  PetscCall(MatSetType(specimen->mat, HmMatParentType(parallel)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroySpecimen(Specimen *specimen)
{
  PetscFunctionBegin;
  PetscCall(MatDestroy(&specimen->mat));
  PetscCall(PetscOptionsDestroy(&specimen->no_options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckLayout(bool matches)
{
  PetscFunctionBegin;
  PetscCheck(matches, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "hipmat: this PETSc stores its AIJ matrices in a way that hipmat does not know");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LearnOps(Mat A, HmParent *parent)
{
  enum { FARTHEST = 4096 }; /* several times the size of either class's data */
  PetscFunctionBegin;
  parent->ops = *A->ops;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatSetPreallocationCOO_C", &parent->preallocate_coo));
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatSetValuesCOO_C", &parent->set_values_coo));
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatRetrieveValues_C", &parent->retrieve_values));

  PetscCall(MatSetUp(A));
  if (!HmMatIsHashing(A)) PetscFunctionReturn(PETSC_SUCCESS);

  size_t at = 0;
  while (at < FARTHEST && memcmp((char *)A->data + at, &parent->ops, sizeof parent->ops) != 0) at += sizeof(void *);
  PetscCall(CheckLayout(at < FARTHEST));
  parent->saved_ops = at;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExamineSequential(Mat A, HmParent *parent)
{
  const HmSeqAIJ *aij = A->data;
  const PetscInt *start, *column;
  PetscScalar *values;
  PetscInt rows;
  PetscBool done;
  PetscFunctionBegin;
  PetscCall(MatSetValue(A, 0, 0, 1, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));

  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &column, &done));
  PetscCall(CheckLayout(aij->start == start && aij->column == column && aij->owns_pattern && aij->owns_values));
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &column, &done));

  HmHostCountHolds(A);
  PetscCall(MatSeqAIJGetArray(A, &values));
  PetscCall(CheckLayout(values && values[0] == (PetscScalar)1 && aij->holds == 1));
  PetscCall(MatSeqAIJRestoreArray(A, &values));

  const PetscInt assemblies = A->num_ass;
  PetscCall(MatShift(A, 1));
  parent->shift_assembles = A->num_ass > assemblies ? PETSC_TRUE : PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExamineParallel(Mat A, HmParent *parent)
{
  const HmMPIAIJ *aij = A->data;
  PetscFunctionBegin;
  PetscCall(CheckLayout(!aij->ignores_remote));
  PetscCall(MatSetOption(A, MAT_IGNORE_OFF_PROC_ENTRIES, PETSC_TRUE));
  PetscCall(CheckLayout(aij->ignores_remote));

  parent->shift_assembles = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatLearnParents(void)
{
  PetscFunctionBegin;
  for (int parallel = 0; parallel < 2 && !learned; parallel++) {
    Specimen specimen;
    PetscCall(CreateSpecimen((PetscBool)parallel, &specimen));
    PetscCall(LearnOps(specimen.mat, parents + parallel));
    PetscCall((parallel ? ExamineParallel : ExamineSequential)(specimen.mat, parents + parallel));
    PetscCall(DestroySpecimen(&specimen));
  }
  learned = PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Not every subclass has a conversion back, so its part is moved to an empty matrix and destroyed with that. */
PetscErrorCode HmMatDropSubclass(Mat A)
{
  Specimen empty;
  PetscFunctionBegin;
  if (HmMatIsParallel(A) || !strcmp(((PetscObject)A)->type_name, MATSEQAIJ)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HmMatLearnParents());
  PetscCall(CreateSpecimen(PETSC_FALSE, &empty));
  struct _MatOps *ops = HmMatLastingOps(A);
  const struct _MatOps *plain = &HmMatParent(A)->ops;
  empty.mat->spptr = A->spptr;
  empty.mat->ops->destroy = ops->destroy;
  PetscCall(DestroySpecimen(&empty));

  A->spptr = NULL;
  *ops = *plain;
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, MATSEQAIJ));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's search for a product goes by the op and the composed function as well as by the name. */
static PetscErrorCode AddToPose(Mat A, HmPose *pose)
{
  PetscFunctionBegin;
  if (!HmMatIsOurs(A) || HmMatIsPosing(A)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(pose->count < HM_MOST_POSING, PETSC_COMM_SELF, PETSC_ERR_PLIB, "hipmat: too many matrices in one pose");

  __typeof__(*pose->member) *member = pose->member + pose->count;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, ANY_PRODUCT, &member->choose_any_product));
  PetscCall(PetscObjectComposeFunction((PetscObject)A, ANY_PRODUCT, NULL));
  PetscCall(PetscObjectReference((PetscObject)A)); /* a block may be replaced meanwhile */
  member->mat = A;
  member->name = ((PetscObject)A)->type_name;
  member->choose_product = A->ops->productsetfromoptions;
  pose->count++;

  A->ops->productsetfromoptions = HmMatParent(A)->ops.productsetfromoptions;
  ((PetscObject)A)->type_name = HmMatPosedName(A);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatPoseAsParent(Mat A, HmPose *pose)
{
  HmBlocks blocks;
  PetscFunctionBegin;
  if (!A || !HmMatIsAIJ(A)) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(AddToPose(A, pose));
  PetscCall(HmMatGetBlocks(A, &blocks));
  for (int b = 0; b < blocks.count; b++) PetscCall(AddToPose(blocks.block[b], pose));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmMatEndPose(HmPose *pose, PetscErrorCode error)
{
  PetscFunctionBegin;
  while (pose->count) {
    __typeof__(*pose->member) *member = pose->member + --pose->count;
    ((PetscObject)member->mat)->type_name = member->name;
    member->mat->ops->productsetfromoptions = member->choose_product;
    PetscCall(PetscObjectComposeFunction((PetscObject)member->mat, ANY_PRODUCT, member->choose_any_product));
    PetscCall(MatDestroy(&member->mat));
  }
  PetscFunctionReturn(error);
}
