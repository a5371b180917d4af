/* Random sequences of operations on bases, each done to SLEPc's own and to twins of which most are ours. */
#include "support.h"

#include <slepcbv.h>

enum { STEPS = 10 };

/* The two sides get the same random numbers, and must produce the same things. */
typedef struct {
  BV X, Y;
  Mat sparse, small;
  Vec vector;
  PetscInt columns;
  PetscBool has_idle_rank, x_is_ours;
  uint64_t seed;
  PetscScalar number;
} Side;

static int Below(Side *s, PetscInt count) { return random_below(&s->seed, (int)count); }

static PetscErrorCode Activate(Side *s, BV bv, PetscInt count, PetscInt *first)
{
  *first = Below(s, s->columns - count + 1);
  return BVSetActiveColumns(bv, *first, *first + count);
}

static PetscErrorCode ActivateBoth(Side *s, PetscBool alike)
{
  const PetscInt count = 1 + Below(s, s->columns);
  PetscInt first;
  PetscFunctionBeginUser;
  PetscCall(Activate(s, s->X, count, &first));
  PetscCall(Activate(s, s->Y, alike ? count : 1 + Below(s, s->columns), &first));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FillColumns(BV bv, PetscInt first, PetscInt end, uint64_t seed)
{
  Vec column;
  PetscFunctionBeginUser;
  for (PetscInt j = first; j < end; j++) {
    PetscCall(BVGetColumn(bv, j, &column));
    PetscCall(FillOnHost(column, seed + (uint64_t)j));
    PetscCall(BVRestoreColumn(bv, j, &column));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Mult(Side *s)
{
  const int with_factors = Below(s, 3);
  PetscFunctionBeginUser;
  PetscCall(ActivateBoth(s, with_factors ? PETSC_FALSE : PETSC_TRUE));
  PetscCall(FillDense(s->small, s->seed));
  PetscCall(BVMult(s->Y, 0.25, 0.5 * Below(s, 3), s->X, with_factors ? s->small : NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MultInPlace(Side *s)
{
  const PetscInt count = Below(s, 2) ? s->columns : 1 + Below(s, s->columns);
  PetscInt first;
  PetscFunctionBeginUser;
  PetscCall(Activate(s, s->X, count, &first));
  PetscCall(FillDense(s->small, s->seed));
  first += Below(s, PetscMin(count, 3));
  const PetscInt end = s->columns - Below(s, PetscMin(s->columns - first, 3));
  PetscCall((Below(s, 2) ? BVMultInPlace : BVMultInPlaceHermitianTranspose)(s->X, s->small, first, end));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Dot(Side *s)
{
  PetscFunctionBeginUser;
  PetscCall(ActivateBoth(s, PETSC_FALSE));
  PetscCall(Below(s, 2) ? BVDot(s->X, s->Y, s->small) : BVMatProject(s->X, NULL, s->Y, s->small));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WithVector(Side *s)
{
  PetscScalar *dots;
  PetscFunctionBeginUser;
  PetscCall(ActivateBoth(s, PETSC_FALSE));
  PetscCall(PetscCalloc1(s->columns, &dots));
  /* On a rank without rows, SLEPc's own basis leaves its share of a split sum unset. */
  if (Below(s, 2) || (s->has_idle_rank && !s->x_is_ours)) {
    PetscCall(BVDotVec(s->X, s->vector, dots));
  } else {
    PetscCall(BVDotVecBegin(s->X, s->vector, dots));
    PetscCall(BVDotVecEnd(s->X, s->vector, dots));
  }
  PetscCall(BVMultVec(s->X, 0.125, Below(s, 2), s->vector, dots));
  PetscCall(PetscFree(dots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyAndScale(Side *s)
{
  const PetscInt from = Below(s, s->columns), to = Below(s, s->columns);
  PetscFunctionBeginUser;
  PetscCall(ActivateBoth(s, PETSC_TRUE));
  PetscCall(BVCopy(s->X, s->Y));
  PetscCall(BVScale(s->Y, -0.5));
  PetscCall(BVCopyColumn(s->Y, from, to));
  PetscCall(BVScaleColumn(s->Y, from, 3));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Norms(Side *s)
{
  static const NormType types[] = {NORM_1, NORM_FROBENIUS, NORM_INFINITY};
  const PetscInt j = Below(s, s->columns);
  PetscReal whole, column, split;
  PetscFunctionBeginUser;
  PetscCall(ActivateBoth(s, PETSC_FALSE));
  PetscCall(BVNorm(s->X, types[Below(s, 3)], &whole));
  PetscCall(BVNormColumn(s->X, j, types[Below(s, 3)], &column));
  PetscCall(BVNormColumnBegin(s->X, j, NORM_2, &split));
  PetscCall(BVNormColumnEnd(s->X, j, NORM_2, &split));
  s->number = whole + 2 * column + 3 * split;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Normalize(Side *s)
{
  PetscScalar *imaginary;
  PetscFunctionBeginUser;
  if (s->has_idle_rank) PetscFunctionReturn(PETSC_SUCCESS); /* where SLEPc's own fails in LAPACK */
  PetscCall(PetscCalloc1(s->columns, &imaginary));
  imaginary[0] = 1;
  imaginary[1] = -1;
  PetscCall(FillColumns(s->Y, 0, s->columns, s->seed));
  PetscCall(BVSetActiveColumns(s->Y, 0, s->columns));
  PetscCall(BVNormalize(s->Y, Below(s, 2) ? imaginary : NULL));
  PetscCall(PetscFree(imaginary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimesMatrix(Side *s)
{
  PetscFunctionBeginUser;
  PetscCall(ActivateBoth(s, PETSC_TRUE));
  PetscCall(BVSetMatMultMethod(s->X, Below(s, 2) ? BV_MATMULT_MAT : BV_MATMULT_VECS));
  PetscCall((Below(s, 2) ? BVMatMult : BVMatMultTranspose)(s->X, s->sparse, s->Y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With leading columns, the block methods split the basis. The last fails in LAPACK on a rank without rows. */
static PetscErrorCode Orthogonalize(Side *s)
{
  static const BVOrthogBlockType methods[] = {BV_ORTHOG_BLOCK_GS, BV_ORTHOG_BLOCK_CHOL, BV_ORTHOG_BLOCK_TSQRCHOL};
  const PetscInt leading = 1 + Below(s, s->columns - 1);
  const BVOrthogRefineType refinement = Below(s, 3) ? BV_ORTHOG_REFINE_IFNEEDED : BV_ORTHOG_REFINE_ALWAYS;
  PetscFunctionBeginUser;
  PetscCall(BVSetOrthogonalization(s->X, Below(s, 4) ? BV_ORTHOG_CGS : BV_ORTHOG_MGS, refinement, 0.7,
                                   methods[Below(s, LENGTH(methods) - s->has_idle_rank)]));
  PetscCall(FillColumns(s->X, 0, s->columns, s->seed));
  PetscCall(BVSetActiveColumns(s->X, 0, leading));
  PetscCall(BVOrthogonalize(s->X, NULL));
  PetscCall(BVSetActiveColumns(s->X, leading, s->columns));
  PetscCall(BVOrthogonalize(s->X, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The operator is near twice the identity, so every step cancels and is refined. */
static PetscErrorCode Arnoldi(Side *s)
{
  PetscInt steps = s->columns - 1;
  PetscReal beta;
  PetscFunctionBeginUser;
  PetscCall(BVSetOrthogonalization(s->X, BV_ORTHOG_CGS, BV_ORTHOG_REFINE_IFNEEDED, 0.7, BV_ORTHOG_BLOCK_GS));
  PetscCall(BVSetActiveColumns(s->X, 0, s->columns));
  PetscCall(FillColumns(s->X, 0, 1, s->seed));
  PetscCall(BVOrthonormalizeColumn(s->X, 0, PETSC_FALSE, NULL, NULL));
  PetscCall(BVMatArnoldi(s->X, s->sparse, s->small, 0, &steps, &beta, NULL));
  s->number = beta;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Dots that were taken early must not outlive a change to any of their columns. */
static PetscErrorCode ChangeBetweenDots(Side *s)
{
  const PetscInt last = s->columns - 1;
  PetscScalar *dots;
  Vec y;
  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(s->columns, &dots));
  PetscCall(BVSetActiveColumns(s->Y, 0, s->columns));
  PetscCall(FillColumns(s->Y, 0, s->columns, s->seed));
  for (int pass = 0; pass < 2; pass++) {
    PetscCall(BVGetColumn(s->Y, last, &y));
    PetscCall(BVDotVec(s->Y, y, dots));
    PetscCall(BVRestoreColumn(s->Y, last, &y));
    PetscCall(BVMultColumn(s->Y, -0.001, 1, last, dots));
    PetscCall(BVScaleColumn(s->Y, Below(s, s->columns), 2));
  }
  PetscCall(PetscFree(dots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WhileArrayIsOut(Side *s)
{
  PetscScalar *array;
  PetscInt rows;
  PetscFunctionBeginUser;
  PetscCall(BVGetSizes(s->X, &rows, NULL, NULL));
  PetscCall(BVGetArray(s->X, &array));
  PetscCall(BVScaleColumn(s->X, 0, 2));
  if (rows) array[0] += 1;
  PetscCall(BVScaleColumn(s->X, 0, 2));
  if (rows) s->number = array[0];
  PetscCall(BVRestoreArray(s->X, &array));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ThroughMatrix(Side *s)
{
  BV copy;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(BVSetActiveColumns(s->X, 0, s->columns));
  PetscCall(BVSetActiveColumns(s->Y, 0, s->columns));
  PetscCall(BVGetMat(s->X, &A));
  PetscCall(MatScale(A, 0.5));
  PetscCall(BVRestoreMat(s->X, &A));

  PetscCall(BVCreateMat(s->X, &A));
  PetscCall(BVCreateFromMat(A, &copy));
  PetscCall(BVSetType(copy, BVMAT));
  PetscCall(BVCopy(copy, s->Y));
  PetscCall(BVDestroy(&copy));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Resize(Side *s)
{
  PetscFunctionBeginUser;
  PetscCall(BVResize(s->Y, s->columns + 2, PETSC_TRUE));
  PetscCall(BVResize(s->Y, s->columns, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode (*const operations[])(Side *) = {
    Mult,        MultInPlace,   Dot,     WithVector,        CopyAndScale,    Norms,         Normalize,
    TimesMatrix, Orthogonalize, Arnoldi, ChangeBetweenDots, WhileArrayIsOut, ThroughMatrix, Resize};

/* With the prefix, -bv_type asks for SLEPc's own. Both kinds then bear one name, and so may meet. */
static PetscErrorCode CreateBasis(Side *s, PetscBool ours, uint64_t seed, BV *bv)
{
  PetscInt rows;
  PetscFunctionBeginUser;
  PetscCall(BVCreate(WORLD, bv));
  if (!ours) PetscCall(BVSetOptionsPrefix(*bv, "host_"));
  PetscCall(BVSetSizesFromVec(*bv, s->vector, s->columns));
  PetscCall(BVSetType(*bv, BVMAT));
  PetscCall(FillColumns(*bv, 0, s->columns, seed));

  const PetscInt64 launches = Counter("kernel launches");
  PetscCall(BVScale(*bv, 0.5));
  PetscCall(BVGetSizes(*bv, &rows, NULL, NULL));
  Expect(!rows || (Counter("kernel launches") > launches) == ours, "the basis is not where it was asked to be");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSide(int sequence, int side, Side *s)
{
  static const PetscInt widths[] = {2, 6, 19, 36};
  const PetscInt rows = sequence % 2 ? 131 : 300, local_rows = LocalRows(rows, sequence / 4);
  PetscFunctionBeginUser;
  *s = (Side){.columns = widths[sequence / 2 % LENGTH(widths)], .seed = (uint64_t)sequence};
  s->has_idle_rank = sequence / 4 % 2 && PetscGlobalSize > 1;
  PetscCall(CreateSparse(side ? MATSELLHIP : MATAIJ, local_rows, local_rows, rows, rows, &s->sparse));
  PetscCall(MatCreateSeqDense(PETSC_COMM_SELF, s->columns, s->columns, NULL, &s->small));
  PetscCall(MatCreateVecs(s->sparse, &s->vector, NULL));
  PetscCall(FillOnHost(s->vector, 1));

  s->x_is_ours = side && sequence % 5 != 3;
  PetscCall(CreateBasis(s, s->x_is_ours, 100, &s->X));
  PetscCall(CreateBasis(s, side && sequence % 5 != 4, 200, &s->Y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectSameBasis(BV got, BV expected, PetscInt columns)
{
  BV bv[2] = {expected, got};
  Mat A[2];
  PetscFunctionBeginUser;
  BOTH(side) PetscCall(BVSetActiveColumns(bv[side], 0, columns));
  BOTH(side) PetscCall(BVGetMat(bv[side], A + side));
  PetscCall(ExpectSameDense(A[OURS], A[HOST]));
  BOTH(side) PetscCall(BVRestoreMat(bv[side], A + side));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunSequence(int sequence)
{
  uint64_t seed = (uint64_t)sequence;
  Side s[2];
  PetscFunctionBeginUser;
  BOTH(side) PetscCall(CreateSide(sequence, side, s + side));

  for (int step = 0; step < STEPS; step++) {
    const int operation = random_below(&seed, LENGTH(operations));
    PetscCall(PetscInfo(NULL, "sequence %d: operation %d\n", sequence, operation));
    BOTH(side) PetscCall(operations[operation](s + side));
    PetscCall(ExpectClose(s[OURS].number, s[HOST].number, PetscAbsScalar(s[HOST].number)));
    PetscCall(ExpectSameDense(s[OURS].small, s[HOST].small));
  }

  PetscCall(ExpectSameBasis(s[OURS].X, s[HOST].X, s->columns));
  PetscCall(ExpectSameBasis(s[OURS].Y, s[HOST].Y, s->columns));
  PetscCall(ExpectSameVec(s[OURS].vector, s[HOST].vector));
  BOTH(side)
  {
    PetscCall(BVDestroy(&s[side].X));
    PetscCall(BVDestroy(&s[side].Y));
    PetscCall(MatDestroy(&s[side].sparse));
    PetscCall(MatDestroy(&s[side].small));
    PetscCall(VecDestroy(&s[side].vector));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv)
{
  PetscInt first = 0, sequences = 40;

  PetscCall(SlepcInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsInsertString(NULL, "-vec_type hip -host_bv_type mat"));
  PetscCall(HipmatInitializePackage());
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-first_sequence", &first, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-sequences", &sequences, NULL));

  for (int sequence = (int)first; sequence < first + sequences; sequence++)
    Expect(!RunSequence(sequence), "repeat this with -first_sequence %d -sequences 1 -info", sequence);
  PetscCall(SlepcFinalize());
  return 0;
}
