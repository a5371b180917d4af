#include "petsc/runtime/requests.h"

static struct {
  PetscBool here, everywhere;
  MatType conversion;
  void (*begin)(void);
} requested;

static PetscBool OptionNamesOurs(const char option[])
{
  char type[64] = "";
  return !PetscOptionsGetString(NULL, NULL, option, type, sizeof type, NULL) && strstr(type, "hip") ? PETSC_TRUE
                                                                                                    : PETSC_FALSE;
}

PetscBool HmVecTypeIsRequested(void) { return OptionNamesOurs("-vec_type"); }

void HmOnFirstRequest(void (*begin)(void)) { requested.begin = begin; }

static void Note(bool everywhere)
{
  if (!requested.here && requested.begin) requested.begin();
  requested.here = PETSC_TRUE;
  if (everywhere) requested.everywhere = PETSC_TRUE;
}

PetscErrorCode HmReadConversion(void)
{
  static const MatType types[] = {MATSELLHIP, MATAIJHIPSPARSE};
  char type[64] = "";
  PetscBool set;
  PetscFunctionBegin;
  memset(&requested, 0, sizeof requested);
  PetscOptionsBegin(PETSC_COMM_WORLD, NULL, "hipmat's conversion", "Mat");
  PetscCall(PetscOptionsString("-hipmat_convert", "Convert AIJ operators to sellhip or aijhipsparse", NULL, type, type,
                               sizeof type, &set));
  PetscOptionsEnd();
  if (!set) PetscFunctionReturn(PETSC_SUCCESS);

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(types); i++)
    if (!strcmp(*type ? type : MATSELLHIP, types[i])) requested.conversion = types[i];
  PetscCheck(requested.conversion, PETSC_COMM_SELF, PETSC_ERR_ARG_UNKNOWN_TYPE,
             "-hipmat_convert %s is not legal: use sellhip or aijhipsparse", type);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HmReadRequests(void)
{
  if (requested.conversion || OptionNamesOurs("-mat_type") || OptionNamesOurs("-dm_mat_type") || HmVecTypeIsRequested())
    Note(true);
}

void HmNoteDeviceMatrix(Mat A) { Note(A->rmap->size == PetscGlobalSize); }
void HmNoteDeviceVector(void) { Note(false); }

PetscBool HmTypesAreRequested(void) { return requested.here; }
PetscBool HmTypesAreRequestedEverywhere(void) { return requested.everywhere; }
MatType HmConversionType(void) { return requested.conversion; }
