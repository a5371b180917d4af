/* libFuzzer's entry: any bytes give a valid matrix, or an error with its cause. Run it with ./fuzz. */
#include "from_memory.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
  char error[ERROR_BYTES];
  Csr a;
  if (read_from_memory(bytes, size, &a, error)) {
    EXPECT(!*error, "%s", error);
    expect_valid_rows(&a, "the matrix");
  } else EXPECT(*error && !a.start, "%s", error);
  csr_free(&a);
  return 0;
}
