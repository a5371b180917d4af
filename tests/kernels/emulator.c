/* The emulator stands in for hardware only if it punishes what hardware punishes. */
#include "backend.h"
#include "block_order.h"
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

/* Whether the chain came out right in each of a few runs. */
static bool chain_holds(chain_kind kind)
{
  int32_t *device, numbers[ORDERED_BLOCKS];
  bool right = true;
  OK(HM_NEW(ORDERED_BLOCKS + 1, &device));
  for (int run = 0; run < 4; run++) {
    OK(count_in_chain(kind, device));
    OK(hm_download(numbers, device, sizeof numbers));
    for (int i = 0; i < ORDERED_BLOCKS; i++) right &= numbers[i] == i;
  }
  OK(hm_free(&device));
  return right;
}

static void wait_for_lower_block(hm_scalar *unused) // NOLINT(readability-non-const-parameter)
{
  (void)unused;
  (void)chain_holds(CHAIN_BY_BLOCK);
}

static void check_order_of_blocks(void)
{
  static const unsigned seeds[] = {1, 1, 2};
  int32_t *device, order[LENGTH(seeds)][ORDERED_BLOCKS];
  OK(HM_NEW(ORDERED_BLOCKS + 1, &device));
  for (int run = 0; run < LENGTH(seeds); run++) {
    uint64_t started = 0;
    hm_emu_set_seed(seeds[run]);
    OK(list_starts(device));
    OK(hm_download(order[run], device, sizeof *order));
    for (int i = 0; i < ORDERED_BLOCKS; i++) started |= (uint64_t)1 << order[run][i];
    CHECK(started == UINT64_MAX);
  }
  OK(hm_free(&device));
  CHECK(memcmp(order[0], order[1], sizeof *order) == 0);
  CHECK(memcmp(order[0], order[2], sizeof *order) != 0);

  CHECK(chain_holds(CHAIN_BY_TURN));
  CHECK(!chain_holds(CHAIN_WITHOUT_A_WAIT));
  CHECK(!survives(wait_for_lower_block, NULL));
}

/* As in CUDA and ROCm 7, the last error stays until someone asks for it. */
static void check_launch_leaves_others_errors(hm_scalar *device)
{
  CHECK(hipSetDevice(1) == hipErrorInvalidValue);
  OK(hm_vector_set(COUNT, &one, device));
  CHECK(hipGetLastError() == hipErrorInvalidValue);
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
  check_launch_leaves_others_errors(device);
  check_order_of_blocks();
  OK(hm_free(&device));
}
