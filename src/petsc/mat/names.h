/* The names of the Mat types, and what a matrix's name says about it.

   Our matrices are PETSc's SeqAIJ and MPIAIJ with other ops. The host's CSR is true whenever it is read, and the
   device holds a mirror of it. A parallel matrix has no mirror of its own: its two blocks are sequential matrices of
   ours. */
#pragma once

#include "petsc/compat/compat.h"

/* PETSc dispatches on these prefixes, so the names must begin with the parent's. */
#define HM_SEQ_SELL "seqaijsellhip"
#define HM_MPI_SELL "mpiaijsellhip"
/* SLEPc takes a matrix of exactly the name aijhipsparse for PETSc's own, and then fails for want of HIP. While it
   runs, our matrices of that type have these names. */
#define HM_SEQ_AIJ_FOR_SLEPC MATSEQAIJHIPSPARSE "_hipmat"
#define HM_MPI_AIJ_FOR_SLEPC MATMPIAIJHIPSPARSE "_hipmat"

typedef enum { HM_SELL_FAMILY, HM_AIJ_FAMILY } HmFamily;
enum { HM_DIAGONAL, HM_OFF_DIAGONAL };

/* True also while the matrix poses as its parent. */
PetscBool HmMatIsOurs(Mat A);
/* Host AIJ, or one of the subclasses that -mat_seqaij_type makes of it. */
PetscBool HmMatIsPlain(Mat A);
/* PETSc's own AIJ for our GPU. Its pattern is in AIJ's arrays, and MatSeqAIJGetArrayRead() fetches its values. */
PetscBool HmMatIsNative(Mat A);
PetscBool HmMatIsPosing(Mat A);
HmFamily HmMatFamily(Mat A);

static inline PetscBool HmMatIsAIJ(Mat A) { return HmMatIsOurs(A) || HmMatIsPlain(A) ? PETSC_TRUE : PETSC_FALSE; }
/* For AIJ and MAIJ matrices. */
static inline PetscBool HmMatIsParallel(Mat A)
{
  return ((PetscObject)A)->type_name[0] == 'm' ? PETSC_TRUE : PETSC_FALSE;
}

/* Whether `type` is any of the spellings of our types. */
PetscBool HmMatTypeIsOurs(MatType type);
/* The name for a matrix that becomes ours now. */
MatType HmMatTypeOf(HmFamily family, PetscBool parallel);
static inline MatType HmMatParentType(PetscBool parallel) { return parallel ? MATMPIAIJ : MATSEQAIJ; }
/* The parent's name, at an address that still tells us the family. */
char *HmMatPosedName(Mat A);
