#include "petsc/mat/incomplete.h"

#include "petsc/mat/mirror.h"

hm_status HmIncompleteDestroy(HmIncomplete *incomplete)
{
  const hm_status status = hm_factors_destroy(&incomplete->factors);
  return hm_first_failure(status, hm_release(&incomplete->source));
}

typedef struct {
  HmIncomplete *incomplete;
  hm_pattern matrix;
  hm_structure *structure; /* of the matrix; only for the analysis */
  hm_derived_pattern permuted, mirrored;
  const hm_pattern *arranged; /* one of those three: the matrix as the factors see it */
  const int32_t *source;      /* its entries' places in the matrix, or NULL */
  bool grown;                 /* it has an entry that the factors lack */
} Job;

static hm_status Arrange(Job *job, const hm_index *rows, const hm_index *columns)
{
  job->arranged = &job->matrix;
  if (rows || columns) {
    HM_TRY(hm_permute(job->arranged, rows, columns, &job->permuted));
    job->arranged = &job->permuted.pattern;
    job->source = job->permuted.source;
  }
  if (!job->incomplete->symmetric) return HM_OK;

  HM_TRY(hm_mirror_upper(job->arranged, &job->mirrored));
  job->arranged = &job->mirrored.pattern;
  for (hm_index p = 0; job->source && p < hm_entries(job->arranged); p++)
    job->mirrored.source[p] = job->source[job->mirrored.source[p]];
  job->source = job->mirrored.source;
  return HM_OK;
}

static PetscErrorCode Run(const HmOrdering *ordering, HmAnalysis analysis, Job *job)
{
  const PetscErrorCode error = HmAnalyseInOrder(ordering, analysis, job);
  hm_derived_free(&job->permuted);
  hm_derived_free(&job->mirrored);
  return error;
}

static hm_status Analyse(void *context, const hm_index *rows, const hm_index *columns)
{
  Job *job = context;
  HM_TRY(Arrange(job, rows, columns));
  if (job->arranged == &job->matrix) return hm_factors_create_on(job->structure, &job->incomplete->factors);

  HM_TRY(HM_CLONE(job->source, hm_entries(job->arranged), &job->incomplete->source));
  return hm_factors_create(job->arranged, rows, columns, &job->incomplete->factors);
}

PetscErrorCode HmIncompleteAnalyse(Mat A, const HmOrdering *ordering, PetscBool symmetric, HmIncomplete *incomplete)
{
  Job job = {.incomplete = incomplete, .matrix = HmHostPattern(A)};
  PetscFunctionBegin;
  *incomplete = (HmIncomplete){.symmetric = symmetric};
  PetscCall(HmMatGetFingerprint(A, &incomplete->fingerprint));
  if (!symmetric) PetscCall(HmMatGetStructure(A, &job.structure));
  const PetscErrorCode error = Run(ordering, Analyse, &job);
  HmCall(hm_structure_release(&job.structure));
  PetscCall(error);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets the source of each entry of the factors, and tells whether all of the matrix's were used. */
static bool MatchEntries(const Job *job, hm_derived_pattern *factors)
{
  const hm_pattern *a = job->arranged;
  for (hm_index i = 0; i < a->rows; i++) {
    hm_index q = a->start[i];
    for (hm_index p = factors->start[i]; p < factors->start[i + 1]; p++) {
      factors->source[p] = (int32_t)hm_entries(&job->matrix);
      if (q == a->start[i + 1] || a->column[q] != factors->column[p]) continue;
      factors->source[p] = job->source ? job->source[q] : (int32_t)q;
      q++;
    }
    if (q < a->start[i + 1]) return false;
  }
  return true;
}

static hm_status FollowNewPattern(void *context, const hm_index *rows, const hm_index *columns)
{
  Job *job = context;
  hm_derived_pattern factors;
  int32_t *source = NULL;
  HM_TRY(Arrange(job, rows, columns));
  HM_TRY(hm_csr_download(hm_factors_csr(job->incomplete->factors), &factors));

  job->grown = !MatchEntries(job, &factors);
  const hm_status status = job->grown ? HM_OK : HM_CLONE(factors.source, hm_entries(&factors.pattern), &source);
  hm_derived_free(&factors);
  if (!source) return status;

  int32_t *old = job->incomplete->source;
  job->incomplete->source = source;
  job->incomplete->has_gaps = PETSC_TRUE;
  return hm_release(&old);
}

static hm_status AppendZero(size_t entries, hm_arena *arena, const PetscScalar **values)
{
  PetscScalar *longer;
  HM_TRY(HM_TEMPORARY(arena, entries + 1, &longer));
  HM_TRY(hm_copy(longer, *values, entries * sizeof *longer));
  *values = longer;
  return hm_set_bytes(longer + entries, 0, sizeof *longer);
}

PetscErrorCode HmIncompleteFactor(Mat A, const HmOrdering *ordering, const MatFactorInfo *info,
                                  HmIncomplete *incomplete, bool *suspect_pivot)
{
  const hm_pivot_rule rule = {info->zeropivot, info->shifttype == (PetscReal)MAT_SHIFT_POSITIVE_DEFINITE};
  Job job = {.incomplete = incomplete, .matrix = HmHostPattern(A)};
  const PetscScalar *values;
  uint64_t fingerprint;
  HM_ARENA(arena);
  PetscFunctionBegin;
  PetscCall(HmMatGetFingerprint(A, &fingerprint));
  if (fingerprint != incomplete->fingerprint) PetscCall(Run(ordering, FollowNewPattern, &job));
  PetscCheck(!job.grown, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONGSTATE,
             "The pattern has changed since the symbolic factorisation: it has new entries");
  incomplete->fingerprint = fingerprint;

  PetscCall(HmMatReadValues(A, &arena, &values));
  if (incomplete->has_gaps) HmCall(AppendZero((size_t)HmHostEntries(A), &arena, &values));
  HmCall(hm_factors_compute(incomplete->factors, values, incomplete->source, &rule, suspect_pivot));
  PetscFunctionReturn(PETSC_SUCCESS);
}
