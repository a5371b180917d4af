#include "petsc/runtime/counters.h"

#include "device/device.h"
#include "petsc/runtime/iterations.h"
#include "petsc/runtime/stack.h"

#include <petscpc.h>

const char *const HmCounterNames[HM_COUNTERS] = {
    [HM_COUNT_MULT] = "device MatMult calls",
    [HM_COUNT_MULT_TRANSPOSE] = "device MatMultTranspose calls",
    [HM_COUNT_SOLVE] = "device MatSolve calls",
    [HM_COUNT_SOR] = "device MatSOR calls",
    [HM_COUNT_FACTOR] = "device factorisations",
    [HM_COUNT_PRODUCT] = "device products",
    [HM_COUNT_PRODUCT_SYMBOLIC] = "device symbolic products",
    [HM_COUNT_AMG_LEVEL] = "device AMG levels",
    [HM_COUNT_COO] = "device COO assemblies",
    [HM_COUNT_UPDATE] = "device matrix updates",
    [HM_COUNT_VEC] = "device Vec calls",
    [HM_COUNT_SCATTER] = "device scatters",
    [HM_COUNT_LAYOUT] = "layout builds",
    [HM_COUNT_ANALYSIS] = "factor analyses",
    [HM_COUNT_VALUE_UPLOAD] = "matrix value uploads",
    [HM_COUNT_FALLBACK] = "host fallbacks",
    [HM_COUNT_HOST_ACCESS] = "host reads of vectors",
    [HM_COUNT_HOST_AIJ_SOLVE] = "solves with a host AIJ operator",
    [HM_COUNT_ITERATION] = "measured solver iterations",
    [HM_COUNT_ITERATION_BYTES] = "bytes moved in those iterations",
    [HM_COUNT_OTHER_BYTES] = "bytes moved in set-up and elsewhere",
    [HM_COUNT_TO_DEVICE] = "bytes to device",
    [HM_COUNT_TO_HOST] = "bytes to host",
    [HM_COUNT_DOWNLOAD_TIME] = "microseconds in large copies to host",
    [HM_COUNT_LAUNCH] = "kernel launches",
    [HM_COUNT_MEMORY] = "device memory in use",
    [HM_COUNT_PEAK_MEMORY] = "peak device memory",
};

static PetscInt64 counts[HM_COUNTERS];
static HmHostUses all_uses;

void HmCount(HmCounter counter) { counts[counter]++; }
const HmHostUses *HmAllHostUses(void) { return &all_uses; }

void HmResetCounters(void)
{
  memset(counts, 0, sizeof counts);
  all_uses.count = 0;
  HmResetIterations();
}

PetscInt64 HmCounterValue(HmCounter counter)
{
  const hm_device_counters *device = hm_counters();
  switch (counter) {
  case HM_COUNT_ITERATION: return HmIterations()->iterations;
  case HM_COUNT_ITERATION_BYTES: return HmIterations()->bytes;
  case HM_COUNT_OTHER_BYTES:
    return (PetscInt64)(device->bytes_to_device + device->bytes_to_host) - HmIterations()->bytes;
  case HM_COUNT_TO_DEVICE: return (PetscInt64)device->bytes_to_device;
  case HM_COUNT_TO_HOST: return (PetscInt64)device->bytes_to_host;
  case HM_COUNT_DOWNLOAD_TIME: return (PetscInt64)(device->download_nanoseconds / 1000);
  case HM_COUNT_LAUNCH: return (PetscInt64)device->launches;
  case HM_COUNT_MEMORY: return (PetscInt64)device->bytes_in_use;
  case HM_COUNT_PEAK_MEMORY: return (PetscInt64)device->peak_bytes;
  default: return counts[counter];
  }
}

static bool IsSameUse(const HmHostUse *a, const HmHostUse *b)
{
  return a->kind == b->kind && !strcmp(a->operation, b->operation) && !strcmp(a->remedy, b->remedy);
}

void HmAddHostUse(HmHostUses *uses, const HmHostUse *use)
{
  HmHostUse *known = uses->use;
  while (known < uses->use + uses->count && !IsSameUse(known, use)) known++;
  if (known == uses->use + HM_MAX_HOST_USES) {
    strcpy((--known)->operation, "others");
    *known->remedy = 0;
  }
  if (known == uses->use + uses->count) {
    uses->use[uses->count++] = *use;
    return;
  }
  known->calls += use->calls;
  known->bytes += use->bytes;
  known->calls_in_iterations += use->calls_in_iterations;
  known->bytes_in_iterations += use->bytes_in_iterations;
}

static void Record(HmCounter kind, const char operation[], size_t bytes, const char remedy[])
{
  HmHostUse use = {.calls = 1, .bytes = (PetscInt64)bytes, .kind = kind};
  if (HmIsIterating()) {
    use.calls_in_iterations = use.calls;
    use.bytes_in_iterations = use.bytes;
  }
  (void)snprintf(use.operation, sizeof use.operation, "%s", operation);
  (void)snprintf(use.remedy, sizeof use.remedy, "%s", remedy ? remedy : "");
  HmAddHostUse(&all_uses, &use);
  HmCount(kind);
}

void HmFallback(const char operation[], size_t bytes, const char remedy[])
{
  Record(HM_COUNT_FALLBACK, operation, bytes, remedy);
}

static PetscBool StartsWith(const char *text, const char *start)
{
  return strncmp(text, start, strlen(start)) ? PETSC_FALSE : PETSC_TRUE;
}

/* An operation of PETSc's that fetches a vector has no device form: a fallback. The rest is code that wants the
   entries, such as a user's residual function or shell, a viewer, a set-up or an update of the host's CSR. */
static PetscBool IsFallback(HmCaller caller)
{
  static const char *const wants_entries[] = {"View",          "Values",   "Array",     "Assembly",
                                              "DiagonalScale", "ZeroRows", "FDColoring"};
  static const char *const operations[] = {"Mat", "Vec", "PCApply", "PCMatApply", "KSPSolve", "Tao"};
  if (caller.in_program) return PETSC_FALSE;

  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(wants_entries); i++)
    if (strstr(caller.name, wants_entries[i])) return PETSC_FALSE;
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(operations); i++)
    if (StartsWith(caller.name, operations[i])) return PETSC_TRUE;
  return PETSC_FALSE;
}

/* These fetch a vector only to finish their set-up, or on behalf of a part. */
static bool WorksOnDevice(const char preconditioner[])
{
  static const char *const types[] = {PCJACOBI, PCPBJACOBI, PCSOR, PCBJACOBI, PCASM,       PCGASM,      PCILU,
                                      PCICC,    PCGAMG,     PCMG,  PCSHELL,   PCCOMPOSITE, PCFIELDSPLIT};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(types); i++)
    if (!strcmp(preconditioner, types[i])) return true;
  return false;
}

void HmHostAccess(size_t bytes)
{
  const HmCaller caller = HmFindCaller();
  const char *type = HmInnermostSolve() ? HmInnermostSolve()->preconditioner : NULL;
  char remedy[sizeof all_uses.use->remedy] = "";
  bool fallback = IsFallback(caller);

  if (fallback && type && StartsWith(caller.name, "PC")) {
    const bool multigrid = !strcmp(type, PCHYPRE) || !strcmp(type, PCML);
    if (WorksOnDevice(type)) fallback = HmIsIterating();
    else
      (void)snprintf(remedy, sizeof remedy, "the preconditioner %s works on the host%s", type,
                     multigrid ? ", and gamg on the device" : "");
  }
  Record(fallback ? HM_COUNT_FALLBACK : HM_COUNT_HOST_ACCESS, caller.name, bytes, remedy);
}

PetscBool HmProgramChoseVectors(void)
{
  const HmCaller caller = HmFindCaller();
  return caller.called_by_program || (!HmInnermostSolve() && !caller.called_from_outside) ? PETSC_TRUE : PETSC_FALSE;
}
