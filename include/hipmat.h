/* hipmat: GPU matrices and vectors for the PETSc you already have.

   A program needs this header only to call the functions below. Those with PETSc's names have PETSc's meaning, so
   a program written for a ROCm build of PETSc needs no other change. docs/reference.md describes each. */
#pragma once

#include <petscmat.h>

#ifdef __cplusplus
#define HIPMAT_EXTERN extern "C" __attribute__((visibility("default")))
#else
#define HIPMAT_EXTERN extern __attribute__((visibility("default")))
#endif

#ifndef MATSELLHIP
#define MATSELLHIP "sellhip"
#define MATSEQSELLHIP "seqsellhip"
#define MATMPISELLHIP "mpisellhip"
#endif

#define KSPHIPCG "hipcg"
#define KSPHIPGATHER "hipgather"
#define BVHIP "hip" /* a basis of SLEPc */

/* Registers the types. Loading the library does it too, and so does any function below that creates an object. */
HIPMAT_EXTERN PetscErrorCode HipmatInitializePackage(void);

/* This rank's value of a numeric line of -hipmat_view, such as "device MatMult calls" or "bytes to host". */
HIPMAT_EXTERN PetscErrorCode HipmatGetCounter(const char name[], PetscInt64 *value);
/* Collective on the viewer: the report of -hipmat_view. */
HIPMAT_EXTERN PetscErrorCode HipmatView(PetscViewer viewer);
/* The hipStream_t on which hipmat works. It is ordered with the null stream. */
HIPMAT_EXTERN PetscErrorCode HipmatGetStream(void **stream);
/* Waits until the device has done all that is queued on that stream. */
HIPMAT_EXTERN PetscErrorCode HipmatSynchronize(void);

/* A number that depends on the GPU's architecture, by its option's name, such as "-hipmat_tune_block_threads". Zero
   sets the built-in value. A change holds for the layouts and factors that this rank makes from then on. */
HIPMAT_EXTERN PetscErrorCode HipmatSetTuning(const char option[], PetscReal value);
HIPMAT_EXTERN PetscErrorCode HipmatGetTuning(const char option[], PetscReal *value);

/* As -mat_hipmat_keep_on_device: the result of MatSetValuesCOO() reaches the host only when the host uses it.
   Logically collective. Call it after setting the type and before MatSetPreallocationCOO(). Other types ignore it. */
HIPMAT_EXTERN PetscErrorCode HipmatMatSetKeepOnDevice(Mat A, PetscBool keep);

HIPMAT_EXTERN PetscErrorCode MatCreateSeqSELLHIP(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt maxrowlen,
                                                 const PetscInt rowlen[], Mat *A);

#if PETSC_VERSION_LT(3, 20, 0)
HIPMAT_EXTERN PetscErrorCode MatSeqSELLGetFillRatio(Mat A, PetscReal *ratio);
HIPMAT_EXTERN PetscErrorCode MatSeqSELLGetMaxSliceWidth(Mat A, PetscInt *width);
HIPMAT_EXTERN PetscErrorCode MatSeqSELLGetAvgSliceWidth(Mat A, PetscReal *width);
HIPMAT_EXTERN PetscErrorCode MatSeqSELLGetVarSliceSize(Mat A, PetscReal *variance);
HIPMAT_EXTERN PetscErrorCode MatSeqSELLSetSliceHeight(Mat A, PetscInt height);
#endif

#if !defined(PETSC_HAVE_HIP) || PETSC_VERSION_LT(3, 21, 0)
HIPMAT_EXTERN PetscErrorCode MatCreateSELLHIP(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                              PetscInt d_maxrowlen, const PetscInt d_rowlen[], PetscInt o_maxrowlen,
                                              const PetscInt o_rowlen[], Mat *A);
#endif

/* A PETSc that was built with HIP has the rest itself. */
#ifdef PETSC_HAVE_HIP

/* Its functions for a matrix's device memory refuse sellhip, so they are redirected to ones that take both kinds. */
HIPMAT_EXTERN PetscErrorCode HipmatMatGetArray(Mat A, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatMatRestoreArray(Mat A, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatMatGetArrayRead(Mat A, const PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatMatRestoreArrayRead(Mat A, const PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatMatGetArrayWrite(Mat A, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatMatRestoreArrayWrite(Mat A, PetscScalar **a);
#ifndef PETSC_USE_64BIT_INDICES /* the type of PETSc's indices then depends on its release */
HIPMAT_EXTERN PetscErrorCode HipmatMatGetIJ(Mat A, PetscBool compressed, const int **i, const int **j);
HIPMAT_EXTERN PetscErrorCode HipmatMatRestoreIJ(Mat A, PetscBool compressed, const int **i, const int **j);
#endif

#ifndef HIPMAT_KEEP_PETSC_NAMES
#define MatSeqAIJHIPSPARSEGetArray HipmatMatGetArray
#define MatSeqAIJHIPSPARSERestoreArray HipmatMatRestoreArray
#define MatSeqAIJHIPSPARSEGetArrayRead HipmatMatGetArrayRead
#define MatSeqAIJHIPSPARSERestoreArrayRead HipmatMatRestoreArrayRead
#define MatSeqAIJHIPSPARSEGetArrayWrite HipmatMatGetArrayWrite
#define MatSeqAIJHIPSPARSERestoreArrayWrite HipmatMatRestoreArrayWrite
#ifndef PETSC_USE_64BIT_INDICES
#define MatSeqAIJHIPSPARSEGetIJ HipmatMatGetIJ
#define MatSeqAIJHIPSPARSERestoreIJ HipmatMatRestoreIJ
#endif
#endif

#else

HIPMAT_EXTERN PetscErrorCode MatCreateSeqAIJHIPSPARSE(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt nz,
                                                      const PetscInt nnz[], Mat *A);
HIPMAT_EXTERN PetscErrorCode MatCreateAIJHIPSPARSE(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                                   PetscInt d_nz, const PetscInt d_nnz[], PetscInt o_nz,
                                                   const PetscInt o_nnz[], Mat *A);

typedef enum { MAT_HIPSPARSE_CSR, MAT_HIPSPARSE_ELL, MAT_HIPSPARSE_HYB } MatHIPSPARSEStorageFormat;
typedef enum {
  MAT_HIPSPARSE_MULT_DIAG,
  MAT_HIPSPARSE_MULT_OFFDIAG,
  MAT_HIPSPARSE_MULT,
  MAT_HIPSPARSE_ALL
} MatHIPSPARSEFormatOperation;
HIPMAT_EXTERN const char *const MatHIPSPARSEStorageFormats[];

HIPMAT_EXTERN PetscErrorCode MatHIPSPARSESetFormat(Mat A, MatHIPSPARSEFormatOperation op,
                                                   MatHIPSPARSEStorageFormat format);
HIPMAT_EXTERN PetscErrorCode MatHIPSPARSESetUseCPUSolve(Mat A, PetscBool use_cpu);

/* Device pointers to the CSR form of a sequential matrix, or of one block of a parallel one. */
HIPMAT_EXTERN PetscErrorCode MatSeqAIJHIPSPARSEGetIJ(Mat A, PetscBool compressed, const int **i, const int **j);
HIPMAT_EXTERN PetscErrorCode MatSeqAIJHIPSPARSERestoreIJ(Mat A, PetscBool compressed, const int **i, const int **j);
HIPMAT_EXTERN PetscErrorCode MatSeqAIJHIPSPARSEGetArray(Mat A, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode MatSeqAIJHIPSPARSERestoreArray(Mat A, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode MatSeqAIJHIPSPARSEGetArrayRead(Mat A, const PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode MatSeqAIJHIPSPARSERestoreArrayRead(Mat A, const PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode MatSeqAIJHIPSPARSEGetArrayWrite(Mat A, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode MatSeqAIJHIPSPARSERestoreArrayWrite(Mat A, PetscScalar **a);

/* densehip. An array that is given stays the caller's. The device's has the leading dimension of the host's. */
HIPMAT_EXTERN PetscErrorCode MatCreateDenseHIP(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                               PetscScalar a[], Mat *A);
HIPMAT_EXTERN PetscErrorCode MatCreateSeqDenseHIP(MPI_Comm comm, PetscInt m, PetscInt n, PetscScalar a[], Mat *A);
HIPMAT_EXTERN PetscErrorCode MatDenseHIPGetArray(Mat A, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode MatDenseHIPRestoreArray(Mat A, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode MatDenseHIPGetArrayRead(Mat A, const PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode MatDenseHIPRestoreArrayRead(Mat A, const PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode MatDenseHIPGetArrayWrite(Mat A, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode MatDenseHIPRestoreArrayWrite(Mat A, PetscScalar **a);

/* Without HIP, PETSc's header defines these names as stubs that fail, so they are redirected. */
#define VecHIPGetArray HipmatVecGetArray
#define VecHIPRestoreArray HipmatVecRestoreArray
#define VecHIPGetArrayRead HipmatVecGetArrayRead
#define VecHIPRestoreArrayRead HipmatVecRestoreArrayRead
#define VecHIPGetArrayWrite HipmatVecGetArrayWrite
#define VecHIPRestoreArrayWrite HipmatVecRestoreArrayWrite
#define VecHIPPlaceArray HipmatVecPlaceArray
#define VecHIPReplaceArray HipmatVecReplaceArray
#define VecHIPResetArray HipmatVecResetArray
#define VecCreateSeqHIP HipmatVecCreateSeq
#define VecCreateMPIHIP HipmatVecCreateMPI
#define VecCreateSeqHIPWithArray HipmatVecCreateSeqWithArray
#define VecCreateMPIHIPWithArray HipmatVecCreateMPIWithArray

HIPMAT_EXTERN PetscErrorCode HipmatVecGetArray(Vec v, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatVecRestoreArray(Vec v, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatVecGetArrayRead(Vec v, const PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatVecRestoreArrayRead(Vec v, const PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatVecGetArrayWrite(Vec v, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatVecRestoreArrayWrite(Vec v, PetscScalar **a);
HIPMAT_EXTERN PetscErrorCode HipmatVecPlaceArray(Vec v, const PetscScalar a[]);
HIPMAT_EXTERN PetscErrorCode HipmatVecReplaceArray(Vec v, const PetscScalar a[]);
HIPMAT_EXTERN PetscErrorCode HipmatVecResetArray(Vec v);
HIPMAT_EXTERN PetscErrorCode HipmatVecCreateSeq(MPI_Comm comm, PetscInt n, Vec *v);
HIPMAT_EXTERN PetscErrorCode HipmatVecCreateMPI(MPI_Comm comm, PetscInt n, PetscInt N, Vec *v);
HIPMAT_EXTERN PetscErrorCode HipmatVecCreateSeqWithArray(MPI_Comm comm, PetscInt bs, PetscInt n, const PetscScalar a[],
                                                         Vec *v);
HIPMAT_EXTERN PetscErrorCode HipmatVecCreateMPIWithArray(MPI_Comm comm, PetscInt bs, PetscInt n, PetscInt N,
                                                         const PetscScalar a[], Vec *v);

#endif
