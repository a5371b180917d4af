/* SeqAIJ and MPIAIJ as PETSc defines them, for the calls that our types pass on. */
#pragma once

#include "petsc/mat/names.h"

typedef struct {
  struct _MatOps ops;
  PetscErrorCode (*preallocate_coo)(Mat, PetscCount, PetscInt[], PetscInt[]);
  PetscErrorCode (*set_values_coo)(Mat, const PetscScalar[], InsertMode);
  PetscErrorCode (*retrieve_values)(Mat);
  PetscBool shift_assembles; /* even where the whole diagonal is there; an assembly forgets a known symmetry */
  size_t saved_ops;          /* where in its data a matrix keeps its real ops while it fills a hash table */
} HmParent;

/* Examines both classes, once. Fails if they are not as compat/aij.h describes them. */
PetscErrorCode HmMatLearnParents(void);
const HmParent *HmMatParentOf(PetscBool parallel);
static inline const HmParent *HmMatParent(Mat A) { return HmMatParentOf(HmMatIsParallel(A)); }
/* The ops that the matrix has, or will have again once it has left its hash table. */
struct _MatOps *HmMatLastingOps(Mat A);
/* Makes a plain sequential matrix exactly seqaij, with its entries; the subclasses need `spptr` as we do. */
PetscErrorCode HmMatDropSubclass(Mat A);

/* Matrices of ours that bear their parent's name, for code in PETSc that asks for that exactly. Start from zero. */
enum { HM_MOST_POSING = 9 }; /* the three operands of a product, and their blocks */
typedef struct {
  int count;
  struct {
    Mat mat;
    char *name;
    PetscErrorCode (*choose_product)(Mat), (*choose_any_product)(Mat);
  } member[HM_MOST_POSING];
} HmPose;

/* Adds A and its blocks, if they are ours. They keep our ops, but what PETSc derives from them is plain. */
PetscErrorCode HmMatPoseAsParent(Mat A, HmPose *pose);
/* Gives all their names back, and returns `error`. */
PetscErrorCode HmMatEndPose(HmPose *pose, PetscErrorCode error);

/* The error of `call`, which is made while A poses. A may be NULL or of any type. */
#define HM_POSING(A, call)                                                                                             \
  __extension__({                                                                                                      \
    HmPose hm_pose = {0};                                                                                              \
    const PetscErrorCode hm_pose_error = HmMatPoseAsParent(A, &hm_pose);                                               \
    HmMatEndPose(&hm_pose, hm_pose_error ? hm_pose_error : (call));                                                    \
  })
