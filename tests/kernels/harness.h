/* What the kernel tests share. Values are small integers, so that sums are exact in any order and precision. */
#pragma once

#include "device/device.h"
#include "sparse/pattern.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
enum { SKIPPED = 77 };

/* Names the case in failure messages. */
void describe_case(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void fail_test(const char *file, int line, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define CHECK(condition) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, "%s", #condition))
#define OK(call) ((call) == HM_OK ? (void)0 : fail_test(__FILE__, __LINE__, "%s: %s", #call, hm_error_text()))

static inline double magnitude(double _Complex z) { return cabs(z); }

int below(int count);
/* Never zero, in either part. */
hm_scalar small_scalar(void);
hm_scalar *new_scalars(size_t count);
hm_scalar *small_scalars(size_t count);
hm_scalar *on_device(const hm_scalar *host, size_t count);
hm_scalar *on_host(const hm_scalar *device, size_t count);
void fill_with_nan(hm_scalar *device, size_t count);

/* Where an expected value is not finite, any such value will do. */
void expect_at(const char *file, int line, const hm_scalar *device, const hm_scalar *expected, size_t count,
               double tolerance);
#define EXPECT_NEAR(...) expect_at(__FILE__, __LINE__, __VA_ARGS__)
#define EXPECT(device, expected, count) EXPECT_NEAR(device, expected, count, 0)
#define ROUNDING (HM_SINGLE ? 1e-4 : 1e-12)

void test_spmv(void);
void test_spmv_options(void);
void test_spmv_files(void);
void test_values(void);
void test_entry_ops(void);
void test_primitives(void);
void test_limits(void);
void test_product(void);
void test_factors(void);
void test_sor(void);
void test_vector(void);
void test_threads(void);
void test_emulator(void);
