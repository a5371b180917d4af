#include "petsc/runtime/requests.h"

static struct {
  PetscBool here, everywhere;
} requested;

/* The program may set an option at any time, and asking must not hide from -options_left that it went unused. */
static PetscBool OptionNames(const char option[], const char part[])
{
  char *all, pattern[32];
  if (PetscOptionsGetAll(NULL, &all)) return PETSC_FALSE;

  (void)snprintf(pattern, sizeof pattern, "%s ", option);
  char *value = strstr(all, pattern);
  if (value) value += strlen(pattern);
  if (value) value[strcspn(value, " ")] = 0;
  const PetscBool named = value && strstr(value, part) ? PETSC_TRUE : PETSC_FALSE;
  return PetscFree(all) ? PETSC_FALSE : named;
}

PetscBool HmVecTypeIsRequested(void) { return OptionNames("-vec_type", VECHIP); }

PetscErrorCode HmReadRequests(void)
{
  const bool matrices = OptionNames("-mat_type", "hip") || OptionNames("-dm_mat_type", "hip");
  requested.here = requested.everywhere = matrices || HmVecTypeIsRequested() ? PETSC_TRUE : PETSC_FALSE;
  return PETSC_SUCCESS;
}

void HmNoteDeviceMatrix(Mat A)
{
  requested.here = PETSC_TRUE;
  if (A->rmap->size == PetscGlobalSize) requested.everywhere = PETSC_TRUE;
}

PetscBool HmTypesAreRequested(void) { return requested.here; }
PetscBool HmTypesAreRequestedEverywhere(void) { return requested.everywhere; }
