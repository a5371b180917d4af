/* The vendor's runtime and sparse library, called directly: the yardsticks. */
#pragma once

#include "bench.h"

extern const char vendor_backend[];

/* Starts hipmat's device, so that the calls below go to it. */
PetscErrorCode VendorStart(char name[], size_t size);
PetscErrorCode VendorStop(void);
/* Waits for hipmat and the vendor. On a GPU they share a stream. */
PetscErrorCode VendorSynchronize(void);
PetscErrorCode VendorCopyBandwidth(const Settings *settings, double *bytes_per_second);
/* Seconds for a plain copy between this host array and the device. A download leaves the array as it was. */
PetscErrorCode VendorTimeTransfer(const Settings *settings, void *host, size_t bytes, PetscBool up, double *seconds);

typedef enum { VENDOR_CSR_ALG1, VENDOR_CSR_ALG2, VENDOR_SELL, VENDOR_KERNELS } VendorKernel;
extern const char *const vendor_kernel_names[VENDOR_KERNELS];

typedef struct {
  const char *skipped; /* why nothing was measured, or NULL */
  double seconds, stored_bytes;
} VendorResult;

typedef struct VendorMatrix VendorMatrix;
PetscErrorCode VendorCreate(const Csr *csr, const PetscScalar x[], VendorMatrix **matrix);
/* Times y = A x. The kernels share their uploads, so take them in order. */
PetscErrorCode VendorMultiply(const Settings *settings, VendorMatrix *matrix, VendorKernel kernel, PetscScalar y[],
                              VendorResult *result);
PetscErrorCode VendorDestroy(VendorMatrix **matrix);
