#include "petsc/runtime/tuning.h"

#include "device/tuning.h"

typedef struct {
  const char *option, *help, *legal;
  double least, most;
  bool whole, power_of_two;
} Number;

static const Number numbers[HM_TUNING_NUMBERS] = {
    [HM_BLOCK_THREADS] = {"-hipmat_tune_block_threads", "Threads in a block of the SpMV kernels",
                          "64, 128, 256, 512 or 1024", 64, 1024, true, true},
    [HM_SWEEP_BLOCKS_PER_UNIT] = {"-hipmat_tune_sweep_blocks", "Blocks of a triangular solve on each compute unit",
                                  "a whole number from 1 to 32", 1, 32, true, false},
    [HM_X_CACHE_SHARE] = {"-hipmat_tune_x_cache_share", "Cache that a scattered x may fill, over the reported size",
                          "0.01 to 1024", 0.01F, 1024, false, false},
};

static bool IsLegal(const Number *number, double value)
{
  if (value == 0) return true;
  if (!(value >= number->least && value <= number->most)) return false;

  const int whole = (int)value;
  if (number->whole && whole != value) return false;
  return !number->power_of_two || !(whole & (whole - 1));
}

static PetscErrorCode Find(const char option[], hm_tuning_number *found)
{
  int n = 0;
  PetscFunctionBegin;
  PetscCheck(option, PETSC_COMM_SELF, PETSC_ERR_ARG_NULL, "The name of the tuning option is NULL");
  while (n < HM_TUNING_NUMBERS && strcmp(option, numbers[n].option) != 0) n++;
  PetscCheck(n < HM_TUNING_NUMBERS, PETSC_COMM_SELF, PETSC_ERR_ARG_UNKNOWN_TYPE,
             "There is no tuning option \"%s\"; -help lists them, and each begins with -hipmat_tune_", option);
  *found = (hm_tuning_number)n;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmTuningSet(const char option[], PetscReal value)
{
  hm_tuning_number n = 0;
  PetscFunctionBegin;
  PetscCall(Find(option, &n));
  PetscCheck(IsLegal(numbers + n, value), PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "%s %g is not legal: use %s, or 0 for the built-in value", option, (double)value, numbers[n].legal);
  hm_set_tuning(n, value);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmTuningGet(const hm_device_info *device, const char option[], PetscReal *value)
{
  hm_tuning_number n = 0;
  PetscFunctionBegin;
  PetscCall(Find(option, &n));
  *value = (PetscReal)hm_tuning(device, n);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HmTuningSetFromOptions(HmOptionItems PetscOptionsObject)
{
  PetscFunctionBegin;
  for (const Number *number = numbers; number < numbers + HM_TUNING_NUMBERS; number++) {
    PetscReal value = 0;
    PetscCall(PetscOptionsReal(number->option, number->help, "HipmatSetTuning", value, &value, NULL));
    PetscCall(HmTuningSet(number->option, value));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
