/* A text as lines of words. */
#pragma once

#include "stream.h"

#include <stdint.h>

enum { MOST_WORDS = 6, LONGEST_WORD = 400 };

typedef struct {
  Stream *stream;
  int64_t line; /* of the words, from 1 */
  int count;    /* at most MOST_WORDS; the rest of a line is dropped */
  char word[MOST_WORDS][LONGEST_WORD + 1];
  bool after_return;
  char error[ERROR_BYTES];
} Words;

/* Reads the next line that has words. Returns false at the end, and on an error, which it describes.
   With `comments`, a line ends at a percent sign. */
bool words_next(Words *in, bool comments);
/* Describes an error on the current line, unless there is one already. Returns false. */
__attribute__((format(printf, 2, 3))) bool words_fail(Words *in, const char *format, ...);
