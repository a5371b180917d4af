/* What the modes of hipmat-bench share. */
#pragma once

#include "families.h"
#include "report.h"

enum { MAX_TYPES = 32, MAX_FILES = 4096 };

/* A matrix type as the user wrote it: `type` or `type:prefix`. */
typedef struct {
  char label[96], type[96], prefix[96];
  PetscBool peer;     /* not one of hipmat's own */
  PetscBool gathered; /* `hipgather`: an aij matrix under that solver */
} Subject;

typedef struct {
  Subject subject[MAX_TYPES];
  char *file[MAX_FILES];
  PetscInt subjects, files, batches;
  PetscReal batch_seconds;
  FamilySize size;
  PetscBool peers, progress, brief;
  char tuning_file[PETSC_MAX_PATH_LEN];
  double copy_bandwidth; /* bytes read and written per second */
} Settings;

PetscErrorCode RunSpmv(const Settings *settings, Report *report);
PetscErrorCode RunSolve(const Settings *settings, Report *report);
PetscErrorCode RunOps(const Settings *settings, Report *report);
PetscErrorCode RunBlock(const Settings *settings, Report *report);
PetscErrorCode RunVec(const Settings *settings, Report *report);

/* Which of `names` the option lists; without the option, all or none of them. */
PetscErrorCode Choose(const char option[], const char *const names[], int count, PetscBool all, PetscBool chosen[]);
void Progress(const Settings *settings, const char group[], const char doing[]);

/* timing.c */
typedef PetscErrorCode (*Work)(void *context);
/* Wall-clock seconds from an idle device to an idle device. */
PetscErrorCode TimeOnce(Work work, void *context, double *seconds);
/* Seconds per call: after a warm-up, the median over batches of calls. */
PetscErrorCode TimeCalls(const Settings *settings, Work work, void *context, double *seconds);
/* The same for work that waits for the device and takes long: the median of a few single calls. */
PetscErrorCode TimeSlowCalls(const Settings *settings, Work work, void *context, double *seconds);
/* For a small first run that is thrown away: kernels and libraries load once in a process, and not for each matrix. */
Settings WarmUpSettings(const Settings *settings);

/* matrices.c */
/* A host aij matrix on the arrays of `csr`, which must outlive it. */
PetscErrorCode WrapCsr(const Csr *csr, Mat *A);
/* A matrix of the subject's type and options. Subclasses of aij share the arrays of `csr`. */
PetscErrorCode CreateMatrix(const Subject *subject, const Csr *csr, Mat *A);
/* Its two steps. The first gives the assembled aij matrix that a program would have, or NULL for a type that is not
 * AIJ. */
PetscErrorCode CreateHostCopy(const Subject *subject, const Csr *csr, Mat *A);
PetscErrorCode ConvertHostCopy(const Subject *subject, const Csr *csr, Mat *A);
PetscErrorCode CreateEmptyMatrix(const Subject *subject, PetscInt rows, PetscInt columns, Mat *A);
PetscErrorCode IsAij(Mat A, PetscBool *aij);
/* Fails for PETSc's own SELL, which has no ILU(0): PETSc would hand it to another package's threshold ILU. */
PetscErrorCode RequireIlu(Mat A);
/* The type of the vectors that go with the subject's matrix. */
PetscErrorCode GetVectorType(const Subject *subject, Mat A, VecType *type);
/* What MatView() says beyond the sizes. */
PetscErrorCode DescribeLayout(Mat A, char text[], size_t size);
/* These fill a vector and bring it to where its type computes. */
PetscErrorCode FillVector(Vec v, const PetscScalar values[]);
PetscErrorCode FillRandom(Vec v, uint64_t seed);

/* advice.c: the row statistics, and what the rows measured on this matrix mean for its owner. */
void PrintAdvice(const Settings *settings, const Csr *csr, Row *const rows[], int time_column, double host_time);

/* Runs `work`; if it fails, the row is marked with the error's message, and the benchmark goes on. */
PetscErrorCode Attempt(Work work, void *context, Row *row);
