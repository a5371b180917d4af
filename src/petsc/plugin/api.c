/* The functions of hipmat.h. */
#include "petsc/mat/dense/arrays.h"
#include "petsc/mat/device_array.h"
#include "petsc/mat/settings.h"
#include "petsc/plugin/report.h"
#include "petsc/runtime/tuning.h"
#include "petsc/vec/vec.h"

PetscErrorCode HipmatView(PetscViewer viewer)
{
  PetscFunctionBegin;
  PetscCall(HipmatInitializePackage());
  PetscCall(HmReport(viewer ? PetscObjectComm((PetscObject)viewer) : PETSC_COMM_WORLD, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HipmatGetCounter(const char name[], PetscInt64 *value)
{
  int c = 0;
  PetscFunctionBegin;
  while (c < HM_COUNTERS && strcmp(name, HmCounterNames[c]) != 0) c++;
  PetscCheck(c < HM_COUNTERS, PETSC_COMM_SELF, PETSC_ERR_ARG_UNKNOWN_TYPE,
             "There is no counter \"%s\"; -hipmat_view shows their names", name);
  *value = HmCounterValue((HmCounter)c);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HipmatGetStream(void **stream)
{
  PetscFunctionBegin;
  PetscCall(HipmatInitializePackage());
  PetscCall(HmUseDevice());
  *stream = hm_compute_stream();
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HipmatSynchronize(void)
{
  void *stream;
  PetscFunctionBegin;
  PetscCall(HipmatGetStream(&stream));
  HmCall(hm_synchronize());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HipmatSetTuning(const char option[], PetscReal value)
{
  PetscFunctionBegin;
  PetscCall(HipmatInitializePackage());
  PetscCall(HmTuningSet(option, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HipmatGetTuning(const char option[], PetscReal *value)
{
  PetscFunctionBegin;
  PetscCall(HipmatInitializePackage());
  PetscCall(HmUseDevice());
  PetscCall(HmTuningGet(hm_device(), option, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HipmatMatSetKeepOnDevice(Mat A, PetscBool keep) { return HmMatSetKeepOnDevice(A, keep); }

static PetscErrorCode CreateMat(MPI_Comm comm, MatType type, PetscInt m, PetscInt n, PetscInt M, PetscInt N,
                                PetscInt d_nz, const PetscInt d_nnz[], PetscInt o_nz, const PetscInt o_nnz[], Mat *A)
{
  PetscFunctionBegin;
  PetscCall(HipmatInitializePackage());
  PetscCall(MatCreate(comm, A));
  PetscCall(MatSetSizes(*A, m, n, M, N));
  PetscCall(MatSetType(*A, type));
  PetscCall(MatSeqAIJSetPreallocation(*A, d_nz, d_nnz));
  PetscCall(MatMPIAIJSetPreallocation(*A, d_nz, d_nnz, o_nz, o_nnz));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatCreateSeqSELLHIP(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt maxrowlen, const PetscInt rowlen[],
                                   Mat *A)
{
  return CreateMat(comm, MATSEQSELLHIP, m, n, m, n, maxrowlen, rowlen, 0, NULL, A);
}

#define SELL_METHOD(name, Type)                                                                                        \
  PetscErrorCode name(Mat A, Type argument)                                                                            \
  {                                                                                                                    \
    PetscFunctionBegin;                                                                                                \
    PetscUseMethod(A, #name "_C", (Mat, Type), (A, argument));                                                         \
    PetscFunctionReturn(PETSC_SUCCESS);                                                                                \
  }
// clang-format off
HM_UNLESS_SELL_GETTERS(
  SELL_METHOD(MatSeqSELLGetFillRatio, PetscReal *)
  SELL_METHOD(MatSeqSELLGetMaxSliceWidth, PetscInt *)
  SELL_METHOD(MatSeqSELLGetAvgSliceWidth, PetscReal *)
  SELL_METHOD(MatSeqSELLGetVarSliceSize, PetscReal *)
  SELL_METHOD(MatSeqSELLSetSliceHeight, PetscInt))
// clang-format on

#if !HM_PETSC_HAS_SELLHIP
PetscErrorCode MatCreateSELLHIP(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N, PetscInt d_maxrowlen,
                                const PetscInt d_rowlen[], PetscInt o_maxrowlen, const PetscInt o_rowlen[], Mat *A)
{
  return CreateMat(comm, MATSELLHIP, m, n, M, N, d_maxrowlen, d_rowlen, o_maxrowlen, o_rowlen, A);
}
#endif

#if !HM_NATIVE_HIP
PetscErrorCode MatCreateSeqAIJHIPSPARSE(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt nz, const PetscInt nnz[],
                                        Mat *A)
{
  return CreateMat(comm, MATSEQAIJHIPSPARSE, m, n, m, n, nz, nnz, 0, NULL, A);
}

PetscErrorCode MatCreateAIJHIPSPARSE(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N, PetscInt d_nz,
                                     const PetscInt d_nnz[], PetscInt o_nz, const PetscInt o_nnz[], Mat *A)
{
  return CreateMat(comm, MATAIJHIPSPARSE, m, n, M, N, d_nz, d_nnz, o_nz, o_nnz, A);
}

PetscErrorCode MatCreateDenseHIP(MPI_Comm comm, PetscInt m, PetscInt n, PetscInt M, PetscInt N, PetscScalar a[], Mat *A)
{
  PetscFunctionBegin;
  PetscCall(HipmatInitializePackage());
  PetscCall(HmDenseCreate(comm, m, n, M, N, PETSC_DECIDE, a, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatCreateSeqDenseHIP(MPI_Comm comm, PetscInt m, PetscInt n, PetscScalar a[], Mat *A)
{
  return MatCreateDenseHIP(comm, m, n, m, n, a, A);
}

PetscErrorCode MatDenseHIPGetArray(Mat A, PetscScalar **a) { return HmDenseGetDeviceArray(A, HM_READ_WRITE, a); }
PetscErrorCode MatDenseHIPRestoreArray(Mat A, PetscScalar **a)
{
  return HmDenseRestoreDeviceArray(A, HM_READ_WRITE, a);
}
PetscErrorCode MatDenseHIPGetArrayWrite(Mat A, PetscScalar **a) { return HmDenseGetDeviceArray(A, HM_WRITE, a); }
PetscErrorCode MatDenseHIPRestoreArrayWrite(Mat A, PetscScalar **a)
{
  return HmDenseRestoreDeviceArray(A, HM_WRITE, a);
}

PetscErrorCode MatDenseHIPGetArrayRead(Mat A, const PetscScalar **a)
{
  return HmDenseGetDeviceArray(A, HM_READ, (PetscScalar **)a);
}

PetscErrorCode MatDenseHIPRestoreArrayRead(Mat A, const PetscScalar **a)
{
  return HmDenseRestoreDeviceArray(A, HM_READ, (PetscScalar **)a);
}

const char *const MatHIPSPARSEStorageFormats[] = {"CSR", "ELL", "HYB", "MatHIPSPARSEStorageFormat", "MAT_HIPSPARSE_",
                                                  NULL};

PetscErrorCode MatHIPSPARSESetFormat(Mat A, MatHIPSPARSEFormatOperation op, MatHIPSPARSEStorageFormat format)
{
  PetscFunctionBegin;
  PetscValidHeaderSpecific(A, MAT_CLASSID, 1);
  PetscCheck((unsigned)op <= MAT_HIPSPARSE_ALL, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Operation %d is not legal: use MAT_HIPSPARSE_MULT, _MULT_DIAG, _MULT_OFFDIAG or _ALL", (int)op);
  PetscCheck((unsigned)format <= MAT_HIPSPARSE_HYB, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "Format %d is not legal: use MAT_HIPSPARSE_CSR, _ELL or _HYB", (int)format);
  if (op != MAT_HIPSPARSE_MULT_OFFDIAG) PetscCall(HmMatSetFormat(A, HM_DIAGONAL, (HmFormat)format));
  if (op != MAT_HIPSPARSE_MULT_DIAG) PetscCall(HmMatSetFormat(A, HM_OFF_DIAGONAL, (HmFormat)format));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MatHIPSPARSESetUseCPUSolve(Mat A, PetscBool use_cpu) { return HmMatSetHostSolve(A, use_cpu); }
PetscErrorCode MatSeqAIJHIPSPARSEGetIJ(Mat A, PetscBool compressed, const int **i, const int **j)
{
  return HmMatGetDevicePattern(A, compressed, i, j);
}

PetscErrorCode MatSeqAIJHIPSPARSERestoreIJ(PETSC_UNUSED Mat A, PETSC_UNUSED PetscBool compressed, const int **i,
                                           const int **j)
{
  if (i) *i = NULL;
  if (j) *j = NULL;
  return PETSC_SUCCESS;
}

PetscErrorCode MatSeqAIJHIPSPARSEGetArray(Mat A, PetscScalar **a) { return HmMatGetDeviceValues(A, HM_READ_WRITE, a); }
PetscErrorCode MatSeqAIJHIPSPARSERestoreArray(Mat A, PetscScalar **a)
{
  return HmMatRestoreDeviceValues(A, HM_READ_WRITE, a);
}
PetscErrorCode MatSeqAIJHIPSPARSEGetArrayRead(Mat A, const PetscScalar **a)
{
  return HmMatGetDeviceValues(A, HM_READ, (PetscScalar **)a);
}
PetscErrorCode MatSeqAIJHIPSPARSERestoreArrayRead(Mat A, const PetscScalar **a)
{
  return HmMatRestoreDeviceValues(A, HM_READ, (PetscScalar **)a);
}
PetscErrorCode MatSeqAIJHIPSPARSEGetArrayWrite(Mat A, PetscScalar **a) { return HmMatGetDeviceValues(A, HM_WRITE, a); }
PetscErrorCode MatSeqAIJHIPSPARSERestoreArrayWrite(Mat A, PetscScalar **a)
{
  return HmMatRestoreDeviceValues(A, HM_WRITE, a);
}

PetscErrorCode HipmatVecGetArray(Vec v, PetscScalar **a) { return HmVecGetDeviceArray(v, HM_READ_WRITE, a); }
PetscErrorCode HipmatVecRestoreArray(Vec v, PetscScalar **a) { return HmVecRestoreDeviceArray(v, HM_READ_WRITE, a); }
PetscErrorCode HipmatVecGetArrayRead(Vec v, const PetscScalar **a)
{
  return HmVecGetDeviceArray(v, HM_READ, (PetscScalar **)a);
}
PetscErrorCode HipmatVecRestoreArrayRead(Vec v, const PetscScalar **a)
{
  return HmVecRestoreDeviceArray(v, HM_READ, (PetscScalar **)a);
}
PetscErrorCode HipmatVecGetArrayWrite(Vec v, PetscScalar **a) { return HmVecGetDeviceArray(v, HM_WRITE, a); }
PetscErrorCode HipmatVecRestoreArrayWrite(Vec v, PetscScalar **a) { return HmVecRestoreDeviceArray(v, HM_WRITE, a); }
PetscErrorCode HipmatVecPlaceArray(Vec v, const PetscScalar a[]) { return HmVecPlaceDeviceArray(v, HM_PLACE_ARRAY, a); }
PetscErrorCode HipmatVecReplaceArray(Vec v, const PetscScalar a[])
{
  return HmVecPlaceDeviceArray(v, HM_REPLACE_ARRAY, a);
}
PetscErrorCode HipmatVecResetArray(Vec v) { return HmVecPlaceDeviceArray(v, HM_RESET_ARRAY, NULL); }

static PetscErrorCode CreateVec(MPI_Comm comm, VecType type, PetscInt bs, PetscInt n, PetscInt N, const PetscScalar a[],
                                Vec *v)
{
  PetscFunctionBegin;
  PetscCall(HipmatInitializePackage());
  PetscCall(VecCreate(comm, v));
  PetscCall(VecSetSizes(*v, n, N));
  if (bs > 1) PetscCall(VecSetBlockSize(*v, bs));
  PetscCall(VecSetType(*v, type));
  PetscCall(HmVecUseDeviceArray(*v, a));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HipmatVecCreateSeq(MPI_Comm comm, PetscInt n, Vec *v)
{
  return CreateVec(comm, VECSEQHIP, 1, n, n, NULL, v);
}
PetscErrorCode HipmatVecCreateMPI(MPI_Comm comm, PetscInt n, PetscInt N, Vec *v)
{
  return CreateVec(comm, VECMPIHIP, 1, n, N, NULL, v);
}
PetscErrorCode HipmatVecCreateSeqWithArray(MPI_Comm comm, PetscInt bs, PetscInt n, const PetscScalar a[], Vec *v)
{
  return CreateVec(comm, VECSEQHIP, bs, n, n, a, v);
}
PetscErrorCode HipmatVecCreateMPIWithArray(MPI_Comm comm, PetscInt bs, PetscInt n, PetscInt N, const PetscScalar a[],
                                           Vec *v)
{
  return CreateVec(comm, VECMPIHIP, bs, n, N, a, v);
}
#endif
