/* test-kernels SUBJECT runs one subject: at both wavefront sizes on the emulator, at the real one on a GPU. */
#include "harness.h"

#include "random.h"

#include <stdarg.h>

static char current_case[256];
static uint64_t seed;

void describe_case(const char *format, ...)
{
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(current_case, sizeof current_case, format, arguments);
  va_end(arguments);
}

void fail_test(const char *file, int line, const char *format, ...)
{
  va_list arguments;
  (void)fprintf(stderr, "%s:%d: wavefront %d, %s: ", file, line, hm_device() ? hm_device()->wavefront : 0,
                current_case);
  va_start(arguments, format);
  (void)vfprintf(stderr, format, arguments);
  va_end(arguments);
  (void)fputc('\n', stderr);
  _Exit(EXIT_FAILURE);
}

int below(int count) { return random_below(&seed, count); }

static hm_real small_real(void)
{
  const int drawn = below(8) - 4;
  return (hm_real)(drawn < 0 ? drawn : drawn + 1);
}

hm_scalar small_scalar(void)
{
  const hm_real real = small_real();
  return HM_COMPLEX ? (hm_scalar)(real + small_real() * I) : real;
}

hm_scalar *new_scalars(size_t count)
{
  hm_scalar *array;
  OK(HM_HOST_NEW(count, &array));
  return array;
}

hm_scalar *small_scalars(size_t count)
{
  hm_scalar *array = new_scalars(count);
  for (size_t i = 0; i < count; i++) array[i] = small_scalar();
  return array;
}

hm_scalar *on_device(const hm_scalar *host, size_t count)
{
  hm_scalar *device;
  OK(HM_CLONE(host, count, &device));
  return device;
}

hm_scalar *on_host(const hm_scalar *device, size_t count)
{
  hm_scalar *host = new_scalars(count);
  OK(hm_download(host, device, count * sizeof *host));
  return host;
}

void fill_with_nan(hm_scalar *device, size_t count) { OK(hm_set_bytes(device, 0xff, count * sizeof *device)); }

static bool is_finite(hm_scalar z) { return isfinite(creal(z)) && isfinite(cimag(z)); }

void expect_at(const char *file, int line, const hm_scalar *device, const hm_scalar *expected, size_t count,
               double tolerance)
{
  hm_scalar *got = on_host(device, count);
  for (size_t i = 0; i < count; i++) {
    const hm_scalar a = got[i], b = expected[i];
    if (a == b || (is_finite(b) ? magnitude(a - b) <= tolerance * (1 + magnitude(b)) : !is_finite(a))) continue;
    fail_test(file, line, "entry %zu is %g%+gi, not %g%+gi", i, creal(a), cimag(a), creal(b), cimag(b));
  }
  free(got);
}

static void run(void (*test)(void))
{
  int devices;
  OK(hm_device_count(&devices));
  for (int wavefront = HM_BACKEND_EMU ? 32 : 64; wavefront <= 64; wavefront *= 2) {
    /* Without the pool, a sanitizer sees the true life of each block. */
    OK(hm_device_start(&(hm_device_config){.emulated_wavefront = wavefront, .pool = false}));
    seed = 1;
    test();
    CHECK(hm_counters()->launches > 0);
    CHECK(hm_counters()->bytes_in_use == 0 || test == test_vector || test == test_values ||
          test == test_spmv_options); /* reductions keep their workspace */
    printf("%s: %llu launches\n", hm_device()->name, (unsigned long long)hm_counters()->launches);
    OK(hm_device_stop());
  }
}

int main(int argc, char **argv)
{
  static const struct {
    const char *name;
    void (*test)(void);
  } subjects[] = {
    {"spmv", test_spmv},
    {"spmv-options", test_spmv_options},
    {"spmv-files", test_spmv_files},
    {"values", test_values},
    {"entry-ops", test_entry_ops},
    {"primitives", test_primitives},
    {"limits", test_limits},
    {"product", test_product},
    {"factors", test_factors},
    {"sor", test_sor},
    {"vector", test_vector},
    {"threads", test_threads},
#if HM_BACKEND_EMU
    {"emulator", test_emulator},
#endif
  };
  for (int i = 0; argc == 2 && i < LENGTH(subjects); i++) {
    if (strcmp(argv[1], subjects[i].name) != 0) continue;
    run(subjects[i].test);
    return EXIT_SUCCESS;
  }
  (void)fprintf(stderr, "Name one subject:");
  for (int i = 0; i < LENGTH(subjects); i++) (void)fprintf(stderr, " %s", subjects[i].name);
  (void)fputc('\n', stderr);
  return EXIT_FAILURE;
}
