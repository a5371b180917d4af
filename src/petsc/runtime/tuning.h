/* The numbers of device/tuning.h as options. */
#pragma once

#include "device/device.h"
#include "petsc/compat/compat.h"

/* Sets every number: from its option, or else to the built-in value. */
PetscErrorCode HmTuningSetFromOptions(HmOptionItems PetscOptionsObject);
/* By the option's name. Zero stands for the built-in value; an illegal value is an error, and changes nothing. */
PetscErrorCode HmTuningSet(const char option[], PetscReal value);
/* The value in force on this device. */
PetscErrorCode HmTuningGet(const hm_device_info *device, const char option[], PetscReal *value);
