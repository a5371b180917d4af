/* The vendor's multiplies, called directly: the yardsticks. */
#pragma once

#include "bench.h"

typedef enum {
  VENDOR_CSR_ALG1,
  VENDOR_CSR_ALG2,
  VENDOR_SELL,
  VENDOR_SORTED_SELL,
  VENDOR_BSR,
  VENDOR_BSRMV,
  VENDOR_KERNELS
} VendorKernel;
extern const char *const vendor_kernel_names[VENDOR_KERNELS];

typedef struct {
  const char *skipped; /* why nothing was measured, or NULL */
  double seconds, stored_bytes;
} VendorResult;

typedef struct VendorMatrix VendorMatrix;
PetscErrorCode VendorCreate(const Csr *csr, const PetscScalar x[], VendorMatrix **matrix);
/* The block kernels apply only to a matrix of full blocks, and sorting only where it can save padding. */
bool VendorApplies(const VendorMatrix *matrix, VendorKernel kernel);
/* Times y = A x. The kernels share their uploads, so take them in order. Putting sorted rows back is not timed. */
PetscErrorCode VendorMultiply(const Settings *settings, VendorMatrix *matrix, VendorKernel kernel, PetscScalar y[],
                              VendorResult *result);
PetscErrorCode VendorDestroy(VendorMatrix **matrix);
