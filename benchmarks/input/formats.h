/* Tells a file's format from its first bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the first word is Matrix Market's banner. */
bool is_matrix_market(const unsigned char *start, size_t size);
/* For a format that holds matrices and that we cannot read: its name, and how to convert it. NULL for any other. */
const char *foreign_format(const unsigned char *start, size_t size);
