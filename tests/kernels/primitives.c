/* Scan, sort, select and the arena. */
#include "primitives/primitives.h"
#include "device/arena.h"
#include "harness.h"

enum { MOST = 70001 };
static int32_t numbers[MOST + 1], got[MOST + 1];

static void *copy_in(hm_arena *arena, const void *host, size_t bytes)
{
  void *device;
  OK(hm_arena_alloc(arena, bytes, &device));
  OK(hm_upload(device, host, bytes));
  return device;
}

static void check_scan(int32_t count)
{
  HM_ARENA(arena);
  const size_t bytes = ((size_t)count + 1) * sizeof *numbers;
  int32_t *device = copy_in(&arena, numbers, bytes), total, sum = 0;
  OK(hm_counts_to_offsets(count, device, &total));
  OK(hm_download(got, device, bytes));
  for (int32_t i = 0; i < count; sum += numbers[i++]) CHECK(got[i] == sum);
  CHECK(got[count] == sum && total == sum);
}

static void check_sort(int32_t count, bool wide)
{
  HM_ARENA(arena);
  static uint64_t keys[MOST];
  for (int32_t i = 0; i < count; i++) keys[i] = (uint64_t)numbers[i] << 40;
  void *in = wide ? copy_in(&arena, keys, sizeof keys) : copy_in(&arena, numbers, sizeof numbers);
  void *sorted = copy_in(&arena, keys, sizeof keys);
  int32_t *order = copy_in(&arena, numbers, sizeof numbers);

  OK(wide ? hm_sort_wide(count, in, 50, sorted, order) : hm_sort(count, in, 10, sorted, order));
  OK(hm_download(got, order, (size_t)count * sizeof *got));
  for (int32_t p = 0; p < count; p++) CHECK(got[p] >= 0 && got[p] < count);
  for (int32_t p = 1; p < count; p++)
    CHECK(numbers[got[p - 1]] < numbers[got[p]] || (numbers[got[p - 1]] == numbers[got[p]] && got[p - 1] < got[p]));
}

static void check_select(int32_t count)
{
  HM_ARENA(arena);
  static uint8_t flags[MOST];
  for (int32_t i = 0; i < count; i++) flags[i] = numbers[i] % 3 == 0;
  int32_t *places = copy_in(&arena, numbers, sizeof numbers), selected, seen = 0;

  OK(hm_select(count, copy_in(&arena, flags, sizeof flags), places, &selected));
  OK(hm_download(got, places, (size_t)selected * sizeof *got));
  for (int32_t i = 0; i < count; i++) CHECK(!flags[i] || got[seen++] == i);
  CHECK(seen == selected);
}

/* These wrap around to a small number in 32 bits. */
static void check_overflow(void)
{
  HM_ARENA(arena);
  const int32_t large[] = {1 << 30, 1 << 30, 1 << 30, 1 << 30, 5, 0};
  int32_t total;
  CHECK(hm_counts_to_offsets(5, copy_in(&arena, large, sizeof large), &total) == HM_ERROR_TOO_LARGE);
  CHECK(strstr(hm_error_text(), "more ranks"));
}

/* Arenas that end in any order never hand out the same bytes twice, and sizes that never repeat reuse the memory. */
static void check_arenas(void)
{
  enum { ARENAS = 4, STEPS = 400, LARGEST = 9000 };
  hm_arena arenas[ARENAS] = {{NULL}};
  char *last[ARENAS] = {NULL}, read[LARGEST];
  size_t bytes[ARENAS] = {0};
  const int wavefront = hm_device()->wavefront;
  OK(hm_device_stop());
  OK(hm_device_start(&(hm_device_config){.emulated_wavefront = wavefront, .pool = true}));

  for (int step = 0; step < STEPS; step++) {
    const int a = below(ARENAS);
    OK(hm_download(read, last[a], bytes[a]));
    for (size_t i = 0; i < bytes[a]; i++) CHECK(read[i] == a);
    if (!below(3)) hm_arena_end(arenas + a);
    bytes[a] = 1 + (size_t)below(LARGEST);
    OK(hm_arena_alloc(arenas + a, bytes[a], last + a));
    OK(hm_set_bytes(last[a], a, bytes[a]));
  }
  for (int a = 0; a < ARENAS; a++) hm_arena_end(arenas + a);
  CHECK(hm_counters()->bytes_in_use == 0 && hm_counters()->peak_bytes <= 2 * hm_device()->cache_bytes);
}

void test_primitives(void)
{
  static const int32_t counts[] = {0, 1, 63, 1000, MOST};
  check_arenas();
  for (int32_t i = 0; i <= MOST; i++) numbers[i] = below(1000);
  for (int c = 0; c < LENGTH(counts); c++) {
    describe_case("%d items", counts[c]);
    check_scan(counts[c]);
    check_sort(counts[c], false);
    check_sort(counts[c], true);
    check_select(counts[c]);
  }
  check_overflow();
}
