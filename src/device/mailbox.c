/* Reductions post their results straight into pinned memory, where the host watches for them.
   That saves a copy and a stream synchronisation in every dot product. */
#include "device/context.h"

#include <string.h>

/* How often the stream is asked whether the kernel has failed and so will never post. */
enum { POLLS_PER_QUERY = HM_BACKEND_RUNS_ALONE ? 1 << 16 : 1 };

#if HM_SINGLE
typedef uint32_t word;
#else
typedef uint64_t word;
#endif

static hm_mailbox box;

static hm_status create_partial(void)
{
  const size_t bytes = (size_t)HM_MAX_SUMS * HM_MAX_REDUCTION_BLOCKS * sizeof *box.partial;
  HM_TRY(hm_alloc(bytes, &box.partial));
  const hm_status status = hm_set_bytes(box.partial, 0xff, bytes);
  if (status != HM_OK) (void)hm_release(&box.partial);
  return status;
}

hm_status hm_mailbox_open(int count, hm_mailbox *mailbox)
{
  if (!box.partial) HM_TRY(create_partial());
  if (!box.result) HM_TRY(hm_pinned_alloc(HM_MAX_SUMS * sizeof *box.result, &box.result));
  memset(box.result, 0xff, (size_t)count * sizeof *box.result);
  *mailbox = box;
  return HM_OK;
}

static bool has_arrived(int count, const hm_scalar *posted)
{
  for (const word *w = (const word *)posted; w < (const word *)(posted + count); w++)
    if (!(word)~__atomic_load_n(w, __ATOMIC_ACQUIRE)) return false;
  return true;
}

hm_status hm_mailbox_wait(int count, const hm_scalar *posted, hm_scalar *result)
{
  for (unsigned polls = 1; !has_arrived(count, posted); polls++) {
    if (polls % POLLS_PER_QUERY) continue;
    const hipError_t state = hipStreamQuery(hm_context.compute);
    if (state == hipErrorNotReady) {
      (void)hipGetLastError(); /* some runtimes record "not ready" as an error */
      continue;
    }
    HM_HIP(state, "A reduction");
    if (!has_arrived(count, posted))
      return hm_fail(HM_ERROR_DEVICE, "A reduction kernel ended without posting its result");
  }
  memcpy(result, posted, (size_t)count * sizeof *result);
  hm_context.counters.bytes_to_host += (size_t)count * sizeof *result;
  return HM_OK;
}

hm_status hm_mailbox_collect(int count, hm_scalar *result) { return hm_mailbox_wait(count, box.result, result); }

hm_status hm_mailbox_stop(void)
{
  HM_TRY(hm_release(&box.partial));
  return hm_pinned_free(&box.result);
}
