/* Lets a host array that the program can see fall behind the device, for the length of a solve.

   The program can look only from a callback. Where it has one, the array is watched: its whole pages are closed, and
   the bytes before and after them follow every write. The first touch ends the deferral. */
#pragma once

#include "petsc/runtime/runtime.h"

typedef struct HmDeferral HmDeferral;

/* Sets the buffer's holds aside. */
PetscErrorCode HmDeferralCreate(hm_buffer *buffer, HmDeferral **deferral);
/* Makes the host's array true, and gives the holds back. */
hm_status HmDeferralDestroy(HmDeferral **deferral);
/* From now on the program's code may run. Where pages cannot be closed, this gives the holds back. */
hm_status HmDeferralWatch(HmDeferral *deferral);
/* Ends a hold that was set aside, unless the buffer has taken a newer one. */
bool HmDeferralEndHold(HmDeferral *deferral, hm_access access);

/* Around hm_buffer_acquire() for each side, and after hm_buffer_written() for the device. */
hm_status HmDeferralBeforeHostUse(HmDeferral *deferral);
hm_status HmDeferralAfterHostUse(HmDeferral *deferral);
hm_status HmDeferralBeforeDeviceUse(HmDeferral *deferral);
hm_status HmDeferralDeviceInUse(HmDeferral *deferral);
hm_status HmDeferralDeviceWritten(HmDeferral *deferral);
