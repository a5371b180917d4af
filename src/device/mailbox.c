/* Reductions post their results straight into pinned memory, where the host watches for them.
   That saves a copy and a stream synchronisation in every dot product. */
#include "context.h"

#include <string.h>

/* How often the stream is asked whether the kernel has failed and so will never post. */
enum { POLLS_PER_QUERY = HM_BACKEND_RUNS_ALONE ? 1 << 16 : 1 };

static hm_mailbox box;

hm_status hm_mailbox_open(hm_mailbox *mailbox)
{
  static const unsigned zero = 0;
  if (!box.partial) HM_TRY(HM_NEW(HM_MAX_SUMS * HM_MAX_REDUCTION_BLOCKS, &box.partial));
  if (!box.arrived) HM_TRY(HM_CLONE(&zero, 1, &box.arrived));
  if (!box.result) {
    HM_TRY(hm_pinned_alloc((HM_MAX_SUMS + 1) * sizeof *box.result, &box.result));
    box.posted = (unsigned *)(box.result + HM_MAX_SUMS);
    *box.posted = box.sequence;
  }
  box.sequence++;
  *mailbox = box;
  return HM_OK;
}

hm_status hm_mailbox_collect(int count, hm_scalar *result)
{
  for (unsigned polls = 1; __atomic_load_n(box.posted, __ATOMIC_ACQUIRE) != box.sequence; polls++) {
    if (polls % POLLS_PER_QUERY) continue;
    const hipError_t state = hipStreamQuery(hm_context.compute);
    if (state == hipErrorNotReady) {
      (void)hipGetLastError(); /* some runtimes record "not ready" as an error */
      continue;
    }
    HM_HIP(state, "A reduction");
    if (__atomic_load_n(box.posted, __ATOMIC_ACQUIRE) != box.sequence)
      return hm_fail(HM_ERROR_DEVICE, "A reduction kernel ended without posting its result");
  }
  memcpy(result, box.result, (size_t)count * sizeof *result);
  hm_context.counters.bytes_to_host += (size_t)count * sizeof *result;
  return HM_OK;
}

hm_status hm_mailbox_stop(void)
{
  HM_TRY(hm_release(&box.partial));
  HM_TRY(hm_release(&box.arrived));
  return hm_pinned_free(&box.result);
}
