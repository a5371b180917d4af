#include "petsc/runtime/counters.h"

#include "device/device.h"

#include <dlfcn.h>
#include <execinfo.h>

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
}

PetscInt64 HmCounterValue(HmCounter counter)
{
  const hm_device_counters *device = hm_counters();
  switch (counter) {
  case HM_COUNT_TO_DEVICE: return (PetscInt64)device->bytes_to_device;
  case HM_COUNT_TO_HOST: return (PetscInt64)device->bytes_to_host;
  case HM_COUNT_DOWNLOAD_TIME: return (PetscInt64)(device->download_nanoseconds / 1000);
  case HM_COUNT_LAUNCH: return (PetscInt64)device->launches;
  case HM_COUNT_MEMORY: return (PetscInt64)device->bytes_in_use;
  case HM_COUNT_PEAK_MEMORY: return (PetscInt64)device->peak_bytes;
  default: return counts[counter];
  }
}

void HmAddHostUse(HmHostUses *uses, const HmHostUse *use)
{
  HmHostUse *known = uses->use;
  while (known < uses->use + uses->count && strcmp(known->operation, use->operation) != 0) known++;
  if (known == uses->use + HM_MAX_HOST_USES) strcpy((--known)->operation, "others");
  if (known == uses->use + uses->count) {
    uses->use[uses->count++] = *use;
    return;
  }
  known->calls += use->calls;
  known->bytes += use->bytes;
}

static void Record(HmCounter kind, const char operation[], size_t bytes, const char remedy[])
{
  HmHostUse use = {.calls = 1, .bytes = (PetscInt64)bytes, .kind = kind};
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

/* The innermost public PETSc function on the stack that does more than hand out an array. dladdr() walks a whole
   symbol table, so what it says of each address is kept. */
static const char *Caller(void)
{
  enum { DEPTH = 16, KEPT = 256 };
  static struct {
    void *address;
    const char *name;
  } kept[KEPT];
  void *frames[DEPTH];
  const int depth = backtrace(frames, DEPTH);
  for (int i = 0; i < depth; i++) {
    const size_t slot = (uintptr_t)frames[i] % KEPT;
    Dl_info symbol;
    if (kept[slot].address != frames[i]) {
      const char *name = dladdr(frames[i], &symbol) ? symbol.dli_sname : NULL;
      const PetscBool telling =
          name && name[0] >= 'A' && name[0] <= 'Z' && !strchr(name, '_') && !strstr(name, "GetArray") ? PETSC_TRUE
                                                                                                      : PETSC_FALSE;
      kept[slot].address = frames[i];
      kept[slot].name = telling ? name : NULL;
    }
    if (kept[slot].name) return kept[slot].name;
  }
  return "the application";
}

/* A Mat or Vec operation that fetches a vector has no device form: a fallback. The rest is code that wants the
   entries, such as a user's residual function, a viewer, an external package or an update of the host's CSR. */
static PetscBool IsFallback(const char *caller)
{
  static const char *const wants_entries[] = {"View",          "Values",   "Array",     "Assembly",
                                              "DiagonalScale", "ZeroRows", "FDColoring"};
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(wants_entries); i++)
    if (strstr(caller, wants_entries[i])) return PETSC_FALSE;
  return StartsWith(caller, "Mat") || StartsWith(caller, "Vec") ? PETSC_TRUE : PETSC_FALSE;
}

void HmHostAccess(size_t bytes)
{
  const char *caller = Caller();
  Record(IsFallback(caller) ? HM_COUNT_FALLBACK : HM_COUNT_HOST_ACCESS, caller, bytes, NULL);
}
