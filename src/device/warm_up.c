#include "device/warm_up.h"

#include "device/context.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static struct {
  pthread_t thread;
  pid_t process; /* that has the thread, which a forked child does not; zero for none */
  int place;
  bool waits_at_exit;
} warm_up;

/* Freeing nothing is the runtime's way of asking for a context. The process's threads share it. */
static void *create_context(void *unused)
{
  int count;
  if (hipGetDeviceCount(&count) != hipSuccess || count < 1) return unused;
  if (hipSetDevice(warm_up.place % count) == hipSuccess) (void)hipFree(NULL);
  return unused;
}

void hm_warm_up_begin(int place)
{
  if (HM_BACKEND_EMU || warm_up.process || hm_context.started) return;
  warm_up.place = place;
  if (pthread_create(&warm_up.thread, NULL, create_context, NULL)) return;
  warm_up.process = getpid();

  /* A program that ends at once must not unload the runtime under the thread. */
  if (!warm_up.waits_at_exit) warm_up.waits_at_exit = !atexit(hm_warm_up_end);
}

void hm_warm_up_end(void)
{
  if (warm_up.process && warm_up.process == getpid()) pthread_join(warm_up.thread, NULL);
  warm_up.process = 0;
}
