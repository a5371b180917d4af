/* Keeping the device's copy of a matrix in step with the host's. A block is a sequential matrix, and it is ours
   unless a function says otherwise. */
#pragma once

#include "petsc/mat/state.h"

/* Takes note of what the host has changed in any AIJ matrix, and gives its blocks if `blocks` is not NULL.
   Call it on a parallel matrix before using its blocks. */
PetscErrorCode HmMatDetectChanges(Mat A, HmBlocks *blocks);

/* The block on the device, ready to use: it uploads what it lacks by itself. It is not a new reference, and stands
   for the block only until that changes or goes, so ask again for each operation. */
PetscErrorCode HmMatGetMirror(Mat block, hm_matrix **mirror);
/* Preallocates and assembles the block with the pattern and values of `matrix`, whose rows must be sorted. That
   becomes its mirror, by a new reference, and uses the block's array for its host copy. */
PetscErrorCode HmMatSetMirror(Mat block, hm_matrix *matrix);

/* For any AIJ block: a new reference to its structure, with the pattern on the device. */
PetscErrorCode HmMatGetStructure(Mat block, hm_structure **structure);
/* For any AIJ block: its values on the device in CSR order, valid as those of hm_matrix_read_values() are. */
PetscErrorCode HmMatReadValues(Mat block, hm_arena *arena, const PetscScalar **values);
/* For any AIJ block. */
PetscErrorCode HmMatGetPatternSummary(Mat block, HmPatternSummary *summary);
/* For any AIJ matrix: it changes with the pattern of this rank's rows. */
PetscErrorCode HmMatGetFingerprint(Mat A, uint64_t *fingerprint);

/* The mirror's values, to be written on the device. HmMatEndWrite() must follow, unless this fails. */
PetscErrorCode HmMatBeginWrite(Mat block, hm_access access, PetscScalar **values);
/* Brings the values to the host, now or as deferred.h says. After an `error`, which it returns, it goes back to the
   host's, if that has any. */
PetscErrorCode HmMatEndWrite(Mat block, PetscErrorCode error);

/* The assembly that follows finds nothing changed on the host, so it leaves the mirrors current. */
PetscErrorCode HmMatSurviveAssembly(Mat A);
/* Collective. Such an assembly, for what it does to the flags and the state. */
PetscErrorCode HmMatAssembleUnchanged(Mat A);
