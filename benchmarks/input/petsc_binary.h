/* The reader of PETSc's binary files. MatLoad() will not do: it trusts what it reads, and cannot read a stream. */
#pragma once

#include "csr.h"
#include "stream.h"

/* Whether the bytes begin with the class of one of PETSc's objects. */
bool is_petsc_binary(const unsigned char *start, size_t size);
/* Reads the first matrix, passing over the vectors and index sets before it. Rows are sorted and repeated entries
   summed. A matrix whose rows and columns alone need more than `memory` bytes is refused. Where the file is sound but
   holds no matrix, this fails and sets `only_vectors`. */
bool petsc_binary_read(Stream *in, double memory, Csr *a, bool *only_vectors, char error[ERROR_BYTES]);
