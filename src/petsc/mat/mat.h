/* The Mat types, as the layers above use them. */
#pragma once

#include "petsc/vec/vec.h"

PetscErrorCode HmMatRegister(void);
PetscBool HmMatIsOurs(Mat A);
/* Turns an assembled plain AIJ matrix into one of the same family and settings as `model`; leaves others alone. */
PetscErrorCode HmMatAdoptLike(Mat A, Mat model);
/* Sends the multiplies of a MAIJ matrix to an expanded copy on the device; leaves other types alone. */
PetscErrorCode HmMaijUseDevice(Mat A, Mat model);

/* Device pointers to the CSR form of a sequential matrix. */
PetscErrorCode HmMatGetDevicePattern(Mat A, PetscBool compressed, const int **start, const int **column);
PetscErrorCode HmMatGetDeviceValues(Mat A, hm_access access, PetscScalar **values);
PetscErrorCode HmMatRestoreDeviceValues(Mat A, hm_access access, PetscScalar **values);

/* In the order of PETSc's MatHIPSPARSEStorageFormat. */
typedef enum { HM_CSR, HM_ELL, HM_HYB } HmFormat;
enum { HM_DIAGONAL, HM_OFF_DIAGONAL };
PetscErrorCode HmMatSetFormat(Mat A, int block, HmFormat format);
PetscErrorCode HmMatSetHostSolve(Mat A, PetscBool on_host);
