#include "petsc/mat/host_loops.h"

#include "host/workers.h"

/* The end of the row if it has none. */
static hm_index FindDiagonal(const hm_pattern *a, int64_t row)
{
  hm_index p = a->start[row];
  while (p < a->start[row + 1] && a->column[p] != row) p++;
  return p;
}

typedef struct {
  hm_pattern a;
  uint64_t fingerprint;
  int unsorted, gaps;
} Survey;

static void SurveyRows(void *context, int64_t begin, int64_t end)
{
  Survey *survey = context;
  const hm_pattern a = survey->a;
  uint64_t fingerprint = 0;
  int unsorted = 0, gaps = 0;

  for (int64_t i = begin; i < end; i++) {
    hm_index before = -1;
    int has_diagonal = 0;
    for (hm_index p = a.start[i]; p < a.start[i + 1]; before = a.column[p++]) {
      fingerprint += HmFingerprintTerm((uint64_t)p, (uint64_t)a.column[p]);
      unsorted |= a.column[p] <= before;
      has_diagonal |= a.column[p] == i;
    }
    fingerprint += HmFingerprintTerm(~(uint64_t)i, (uint64_t)a.start[i + 1]);
    gaps |= !has_diagonal;
  }

  __atomic_fetch_add(&survey->fingerprint, fingerprint, __ATOMIC_RELAXED);
  __atomic_fetch_or(&survey->unsorted, unsorted, __ATOMIC_RELAXED);
  __atomic_fetch_or(&survey->gaps, gaps, __ATOMIC_RELAXED);
}

HmPatternSummary HmHostSummarize(Mat block)
{
  Survey survey = {.a = HmHostPattern(block), .fingerprint = (uint64_t)block->cmap->n};
  hm_share_range(survey.a.rows, HmHostEntries(block), SurveyRows, &survey);
  return (HmPatternSummary){survey.fingerprint, (PetscBool)!survey.unsorted, (PetscBool)!survey.gaps};
}

typedef struct {
  hm_pattern a;
  const PetscScalar *from;
  PetscScalar *to, shift;
} Diagonal;

static void ReadDiagonal(void *context, int64_t begin, int64_t end)
{
  const Diagonal d = *(Diagonal *)context;
  for (int64_t i = begin; i < end; i++) {
    const hm_index p = FindDiagonal(&d.a, i);
    d.to[i] = p < d.a.start[i + 1] ? d.from[p] : 0;
  }
}

PetscErrorCode HmHostGetDiagonal(Mat block, PetscScalar diagonal[])
{
  Diagonal d = {.a = HmHostPattern(block)};
  PetscFunctionBegin;
  d.to = diagonal;
  PetscCall(HmHostValues(block, &d.from));
  hm_share_range(d.a.rows, HmHostEntries(block), ReadDiagonal, &d);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ShiftRows(void *context, int64_t begin, int64_t end)
{
  const Diagonal d = *(Diagonal *)context;
  for (int64_t i = begin; i < end; i++) d.to[FindDiagonal(&d.a, i)] += d.shift;
}

PetscErrorCode HmHostShift(Mat block, PetscScalar shift)
{
  Diagonal d = {.a = HmHostPattern(block), .shift = shift};
  PetscFunctionBegin;
  PetscCall(MatSeqAIJGetArray(block, &d.to));
  hm_share_range(d.a.rows, HmHostEntries(block), ShiftRows, &d);
  PetscCall(MatSeqAIJRestoreArray(block, &d.to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One block of y += factor x. Without values, it only looks for an entry of x that y lacks. */
typedef struct {
  hm_pattern x, y;
  const PetscInt *x_columns, *y_columns; /* the global numbers of an off-diagonal block's columns */
  const PetscScalar *x_values;
  PetscScalar *y_values, factor;
  int lacking;
} Sum;

static PetscInt GlobalColumn(const hm_pattern *a, const PetscInt *numbers, hm_index p)
{
  return numbers ? numbers[a->column[p]] : a->column[p];
}

/* Looks from `from` on and then round the row, so sorted rows take one pass. Returns -1 if the column is not there. */
static hm_index FindInRow(const Sum *s, int64_t row, hm_index from, PetscInt column)
{
  for (hm_index q = from; q < s->y.start[row + 1]; q++)
    if (GlobalColumn(&s->y, s->y_columns, q) == column) return q;
  for (hm_index q = s->y.start[row]; q < from; q++)
    if (GlobalColumn(&s->y, s->y_columns, q) == column) return q;
  return -1;
}

static void AddRows(void *context, int64_t begin, int64_t end)
{
  Sum *s = context;
  for (int64_t i = begin; i < end; i++) {
    for (hm_index p = s->x.start[i], q = s->y.start[i]; p < s->x.start[i + 1]; p++) {
      q = FindInRow(s, i, q, GlobalColumn(&s->x, s->x_columns, p));
      if (q < 0) {
        __atomic_store_n(&s->lacking, 1, __ATOMIC_RELAXED);
        return;
      }

      /* An infinite complex number does not survive being multiplied by one. */
      if (s->y_values) s->y_values[q] += s->factor == (PetscScalar)1 ? s->x_values[p] : s->factor * s->x_values[p];
    }
  }
}

static Sum SumOfBlocks(const HmBlocks *x, const HmBlocks *y, int b)
{
  Sum sum = {.x = HmHostPattern(x->block[b]), .y = HmHostPattern(y->block[b])};
  if (b == HM_DIAGONAL) return sum;

  sum.x_columns = x->ghost_columns;
  sum.y_columns = y->ghost_columns;
  return sum;
}

PetscErrorCode HmHostIsSubset(Mat X, Mat Y, PetscBool *subset)
{
  HmBlocks x, y;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(X, &x));
  PetscCall(HmMatGetBlocks(Y, &y));

  int lacking = X->structure_only || Y->structure_only || x.count != y.count || X->rmap->n != Y->rmap->n ||
                X->cmap->rstart != Y->cmap->rstart || X->cmap->n != Y->cmap->n;
  for (int b = 0; b < y.count && !lacking; b++) {
    Sum sum = SumOfBlocks(&x, &y, b);
    hm_share_range(sum.y.rows, hm_entries(&sum.y), AddRows, &sum);
    lacking = sum.lacking;
  }

  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &lacking, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)Y)));
  *subset = lacking ? PETSC_FALSE : PETSC_TRUE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmHostAddSubset(Mat Y, PetscScalar factor, Mat X)
{
  HmBlocks x, y;
  PetscFunctionBegin;
  PetscCall(HmMatGetBlocks(X, &x));
  PetscCall(HmMatGetBlocks(Y, &y));

  for (int b = 0; b < y.count; b++) {
    Sum sum = SumOfBlocks(&x, &y, b);
    sum.factor = factor;
    PetscCall(HmHostValues(x.block[b], &sum.x_values));
    PetscCall(MatSeqAIJGetArray(y.block[b], &sum.y_values));
    hm_share_range(sum.y.rows, hm_entries(&sum.y), AddRows, &sum);
    PetscCall(MatSeqAIJRestoreArray(y.block[b], &sum.y_values));
    PetscCall(PetscLogFlops((factor == (PetscScalar)1 ? 1.0 : 2.0) * hm_entries(&sum.x)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
