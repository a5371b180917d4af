/* The emulator stands in for hardware only if it punishes what hardware punishes. */
#include "backend.h"
#include "device/wave_size.h"
#include "harness.h"
#include "vector/vector.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 8 };
static const hm_scalar one = 1;

static void read_on_host(hm_scalar *device) { (void)*(volatile char *)device; }
static void write_on_host(hm_scalar *device) { *(volatile char *)device = 0; }
static void use_properly(hm_scalar *device)
{
  OK(hm_vector_set(COUNT, &one, device));
  OK(hm_free(&device));
}
static void write_past_end(hm_scalar *device)
{
  (void)hm_vector_set(COUNT + 1, &one, device);
  (void)hm_free(&device);
}

/* A sanitizer turns the signal into an exit status, so either counts. */
static bool survives(void (*action)(hm_scalar *), hm_scalar *device)
{
  int status;
  const pid_t child = fork();
  CHECK(child >= 0);
  if (!child) {
    (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    action(device);
    _Exit(EXIT_SUCCESS);
  }
  CHECK(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

static void check_work_is_held_back(hm_scalar *device)
{
  hm_scalar *pinned;
  hm_event *done;
  OK(hm_pinned_alloc(sizeof *pinned, &pinned));
  OK(hm_event_create(&done));
  *pinned = 0;
  OK(hm_vector_set(COUNT, &one, device));
  OK(hm_download_async(pinned, device, sizeof *pinned, done));
  CHECK(*pinned == 0);
  OK(hm_event_wait(done));
  CHECK(isnan(creal(*pinned))); /* nothing ordered the copy after the kernel */
  OK(hm_copies_follow_compute());
  OK(hm_download_async(pinned, device, sizeof *pinned, done));
  OK(hm_event_wait(done));
  CHECK(*pinned == one);
  OK(hm_event_destroy(&done));
  OK(hm_pinned_free(&pinned));
}

void test_emulator(void)
{
  hm_scalar *device, host[COUNT + 1];
  CHECK(hm_emu_live_objects() == 5); /* two streams and three events; the run before left nothing */
  OK(HM_NEW(COUNT, &device));
  OK(hm_download(host, device, COUNT * sizeof *host));
  for (int i = 0; i < COUNT; i++) CHECK(isnan(creal(host[i])));
  CHECK(survives(use_properly, device));
  CHECK(!survives(read_on_host, device));
  CHECK(!survives(write_on_host, device));
  CHECK(!survives(write_past_end, device));
  CHECK(hm_download(host, device, sizeof host) == HM_ERROR_DEVICE);
  CHECK(hm_copy(host, device, sizeof *host) == HM_ERROR_DEVICE);
  CHECK(hm_check_wave_size(hm_device()->wavefront == 64 ? 32 : 64) == HM_ERROR_DEVICE);
  check_work_is_held_back(device);
  OK(hm_free(&device));
}
