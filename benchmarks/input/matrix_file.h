/* Reads the matrix in a file: Matrix Market or PETSc binary, plain, compressed or in an archive. */
#pragma once

#include "csr.h"
#include "stream.h"

#include <limits.h>

/* The format is told by content, never by name. A matrix whose rows and columns alone need more than `memory` bytes is
   refused, as is one whose product with a vector would not be finite. `member` gets the name of the file that was
   taken from an archive, or is empty. On failure `error` has the cause. */
bool matrix_file_read(const char *path, double memory, Csr *a, char member[NAME_MAX + 1], char error[ERROR_BYTES]);
