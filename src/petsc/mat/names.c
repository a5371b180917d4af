#include "petsc/mat/names.h"

#include "petsc/compat/slepc_symbol.h"

static const char *const our_names[2][2] = {
    [HM_SELL_FAMILY] = {HM_SEQ_SELL, HM_MPI_SELL}, [HM_AIJ_FAMILY] = {MATSEQAIJHIPSPARSE, MATMPIAIJHIPSPARSE}};
static char posed_names[2][2][sizeof MATSEQAIJ] = {{MATSEQAIJ, MATMPIAIJ}, {MATSEQAIJ, MATMPIAIJ}};

/* A PETSc with HIP keeps its own aijhipsparse. */
static const int families = HM_NATIVE_HIP ? 1 : 2;

static PetscBool PosesIn(Mat A, HmFamily family)
{
  const char *name = ((PetscObject)A)->type_name;
  return name == posed_names[family][0] || name == posed_names[family][1] ? PETSC_TRUE : PETSC_FALSE;
}

static PetscBool IsOf(Mat A, HmFamily family)
{
  const char *name = ((PetscObject)A)->type_name;
  if (!name || (int)family >= families) return PETSC_FALSE;

  const char *ours = our_names[family][HmMatIsParallel(A)];
  return PosesIn(A, family) || !strncmp(name, ours, strlen(ours)) ? PETSC_TRUE : PETSC_FALSE;
}

PetscBool HmMatIsOurs(Mat A) { return IsOf(A, HM_SELL_FAMILY) || IsOf(A, HM_AIJ_FAMILY) ? PETSC_TRUE : PETSC_FALSE; }
HmFamily HmMatFamily(Mat A) { return IsOf(A, HM_SELL_FAMILY) ? HM_SELL_FAMILY : HM_AIJ_FAMILY; }

PetscBool HmMatIsPosing(Mat A)
{
  return PosesIn(A, HM_SELL_FAMILY) || PosesIn(A, HM_AIJ_FAMILY) ? PETSC_TRUE : PETSC_FALSE;
}

PetscBool HmMatIsPlain(Mat A)
{
  static const char *const plain[] = {MATSEQAIJ, MATMPIAIJ, MATSEQAIJPERM, MATSEQAIJSELL, MATSEQAIJCRL, MATSEQAIJMKL};
  const char *name = ((PetscObject)A)->type_name;
  if (!name || HmMatIsPosing(A)) return PETSC_FALSE;

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(plain); i++)
    if (!strcmp(name, plain[i])) return PETSC_TRUE;
  return PETSC_FALSE;
}

PetscBool HmMatIsNative(Mat A)
{
  const char *name = ((PetscObject)A)->type_name;
  const size_t prefix = strlen("seq");
  if (PetscDefined(HAVE_DEVICE) && !HM_NATIVE) return PETSC_FALSE; /* its GPU is another than our back end's */
  return name && strlen(name) > prefix && !strcmp(name + prefix, HM_NATIVE_MAT_TYPE) ? PETSC_TRUE : PETSC_FALSE;
}

PetscBool HmMatTypeIsOurs(MatType type)
{
  return strstr(type, MATSELLHIP) || (families > 1 && strstr(type, MATAIJHIPSPARSE)) ? PETSC_TRUE : PETSC_FALSE;
}

static PetscBool SlepcRuns(void)
{
  const PetscBool *started = HM_SLEPC_KNOWS_HIP ? HmSlepcSymbol("SlepcInitializeCalled") : NULL;
  return started ? *started : PETSC_FALSE;
}

MatType HmMatTypeOf(HmFamily family, PetscBool parallel)
{
  if (family == HM_AIJ_FAMILY && SlepcRuns()) return parallel ? HM_MPI_AIJ_FOR_SLEPC : HM_SEQ_AIJ_FOR_SLEPC;
  return our_names[family][parallel];
}

char *HmMatPosedName(Mat A) { return posed_names[HmMatFamily(A)][HmMatIsParallel(A)]; }
