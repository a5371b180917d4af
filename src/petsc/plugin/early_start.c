#include "petsc/plugin/early_start.h"

#include "petsc/mat/names.h"
#include "petsc/runtime/placement.h"
#include "petsc/runtime/requests.h"
#include "petsc/runtime/runtime.h"

static PetscErrorCode ReadType(const char option[], char type[], size_t size)
{
  *type = 0;
  return PetscOptionsGetString(NULL, NULL, option, type, size, NULL);
}

PetscErrorCode HmStartEarlyIfWanted(void)
{
  static const char *const matrix_options[] = {"-mat_type", "-dm_mat_type"};
  char type[64];
  int place;
  PetscFunctionBegin;
  for (size_t i = 0; i < sizeof matrix_options / sizeof *matrix_options; i++) {
    PetscCall(ReadType(matrix_options[i], type, sizeof type));
    if (HmMatTypeIsOurs(type)) PetscCall(HmWarmUpDevice());
  }
  if (HmConversionType()) PetscCall(HmWarmUpDevice());

  /* Which other ranks solve depends on the number of GPUs, which only a started driver tells. */
  PetscCall(ReadType("-ksp_type", type, sizeof type));
  PetscCall(HmLocalRank(&place));
  if (!strcmp(type, KSPHIPGATHER) && !place) PetscCall(HmWarmUpDevice());
  PetscFunctionReturn(PETSC_SUCCESS);
}
