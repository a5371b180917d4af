#include "petsc/vec/deferral.h"

#include "host/guarded.h"

#include <stdlib.h>
#include <unistd.h>

enum { HEAD, TAIL, EDGES };

struct HmDeferral {
  hm_buffer *buffer;
  int holds, read_holds; /* set aside */
  bool watched;
  bool armed; /* the pages are closed, and `edge_copy` has what the edges held when hipmat last wrote them */
  hm_range pages, edge[EDGES];
  hm_guarded *guard; /* NULL for an array without a whole page */
  char *edge_copy;
};

PetscErrorCode HmDeferralCreate(hm_buffer *buffer, HmDeferral **deferral)
{
  PetscFunctionBegin;
  HmCall(HM_HOST_NEW(1, deferral));
  **deferral = (HmDeferral){.buffer = buffer, .holds = buffer->holds, .read_holds = buffer->read_holds};
  while (buffer->holds) hm_buffer_end_hold(buffer);
  while (buffer->read_holds) hm_buffer_end_hold_for_reading(buffer);
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool HmDeferralEndHold(HmDeferral *d, hm_access access)
{
  int *aside = access & HM_WRITE ? &d->holds : &d->read_holds;
  const int newer = access & HM_WRITE ? d->buffer->holds : d->buffer->read_holds;
  if (newer || !*aside) return false;

  --*aside;
  return true;
}

/* The host's array must be true. */
static void GiveHoldsBack(HmDeferral *d)
{
  hm_buffer_set_array(d->buffer, HM_ON_HOST, d->buffer->host, true);
  for (; d->holds; d->holds--) hm_buffer_hold(d->buffer);
  for (; d->read_holds; d->read_holds--) hm_buffer_hold_for_reading(d->buffer);
  d->watched = d->armed = false;
}

static hm_status FetchPages(void *context, void *to)
{
  HmDeferral *d = context;
  HM_TRY(hm_download(to, d->buffer->device + d->pages.offset, d->pages.bytes));
  GiveHoldsBack(d);
  return HM_OK;
}

static char *CopyOfEdge(const HmDeferral *d, int edge)
{
  return d->edge_copy + (edge == TAIL ? d->edge[HEAD].bytes : 0);
}

/* A write to the edges raises no fault. */
static hm_status NoticeWrites(HmDeferral *d)
{
  bool written = false;
  for (int e = HEAD; e < EDGES && d->armed; e++)
    written |= memcmp(CopyOfEdge(d, e), d->buffer->host + d->edge[e].offset, d->edge[e].bytes) != 0;
  if (!written) return HM_OK;

  if (d->guard) return hm_guarded_open(d->guard);
  GiveHoldsBack(d);
  return HM_OK;
}

/* The device's copy must be current. */
static hm_status Arm(HmDeferral *d)
{
  const hm_buffer *buffer = d->buffer;
  if (!d->watched || buffer->holds || buffer->read_holds) return HM_OK;

  for (int e = HEAD; e < EDGES; e++) {
    const hm_range edge = d->edge[e];
    if (edge.bytes && !hm_buffer_is_current(buffer, HM_ON_HOST))
      HM_TRY(hm_download(buffer->host + edge.offset, buffer->device + edge.offset, edge.bytes));
    memcpy(CopyOfEdge(d, e), buffer->host + edge.offset, edge.bytes);
  }
  if (d->guard && !d->armed) HM_TRY(hm_guarded_close(d->guard));
  d->armed = true;
  return HM_OK;
}

hm_status HmDeferralBeforeHostUse(HmDeferral *d)
{
  HM_TRY(NoticeWrites(d));
  if (d->guard) HM_TRY(hm_guarded_open_unfilled(d->guard));
  d->armed = false;
  return HM_OK;
}

/* With the pages open a write would go unseen, so the device's copy no longer counts. */
hm_status HmDeferralAfterHostUse(HmDeferral *d)
{
  return d->watched ? hm_buffer_written(d->buffer, HM_ON_HOST, hm_whole(d->buffer)) : HM_OK;
}

hm_status HmDeferralBeforeDeviceUse(HmDeferral *d) { return NoticeWrites(d); }

hm_status HmDeferralDeviceInUse(HmDeferral *d)
{
  return !d->armed && hm_buffer_is_current(d->buffer, HM_ON_DEVICE) ? Arm(d) : HM_OK;
}

hm_status HmDeferralDeviceWritten(HmDeferral *d) { return Arm(d); }

static hm_status End(HmDeferral *d)
{
  char *array;
  hm_status status = HmDeferralBeforeHostUse(d);
  if (status == HM_OK) status = hm_buffer_acquire(d->buffer, HM_ON_HOST, HM_READ, hm_whole(d->buffer), &array);
  if (d->guard) status = hm_first_failure(status, hm_guarded_open_unfilled(d->guard));
  GiveHoldsBack(d);
  return status;
}

static void CutIntoPages(HmDeferral *d)
{
  const size_t page = (size_t)sysconf(_SC_PAGESIZE), bytes = d->buffer->bytes;
  const size_t head = PetscMin(bytes, (page - (uintptr_t)d->buffer->host % page) % page);
  d->edge[HEAD] = (hm_range){0, head};
  d->pages = (hm_range){head, (bytes - head) / page * page};
  d->edge[TAIL] = (hm_range){head + d->pages.bytes, bytes - head - d->pages.bytes};
}

hm_status HmDeferralWatch(HmDeferral *d)
{
  if (d->edge_copy || !d->buffer->bytes) return HM_OK;
  CutIntoPages(d);
  HM_TRY(HM_HOST_NEW(d->edge[HEAD].bytes + d->edge[TAIL].bytes + 1, &d->edge_copy));

  /* -hipmat_check reads the host's array before every use. */
  if (hm_buffer_is_checking()) return End(d);
  char *pages = d->buffer->host + d->pages.offset;
  if (d->pages.bytes && hm_guarded_wrap(pages, d->pages.bytes, FetchPages, d, &d->guard) != HM_OK) return End(d);

  d->watched = true;
  return HmDeferralDeviceInUse(d);
}

hm_status HmDeferralDestroy(HmDeferral **deferral)
{
  HmDeferral *d = *deferral;
  *deferral = NULL;
  const hm_status status = End(d);

  hm_guarded_destroy(&d->guard);
  free(d->edge_copy);
  free(d);
  return status;
}
