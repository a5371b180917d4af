/* The vendor's runtime, called directly. */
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
