/* libFuzzer's entry: any bytes give a valid matrix, or an error with a line. Run it with ./fuzz. */
#include "from_memory.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
  char error[ERROR_SIZE];
  Csr a;
  if (read_from_memory(bytes, size, &a, error)) {
    EXPECT(!*error, "%s", error);
    expect_valid_rows(&a, "the matrix");
  } else EXPECT(!strncmp(error, "line ", 5) && !a.start, "%s", error);
  csr_free(&a);
  return 0;
}
