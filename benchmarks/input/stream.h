/* The bytes of a file, decompressed, or of each member of an archive in turn. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

enum { STREAM_BUFFER_BYTES = 1 << 16, ERROR_BYTES = 384 };

typedef struct {
  struct archive *archive;
  const char *member; /* its path in the archive; NULL if the file is no archive */
  size_t at, end;     /* the unread part of the buffer */
  unsigned char buffer[STREAM_BUFFER_BYTES];
  char error[ERROR_BYTES]; /* empty unless reading has failed */
} Stream;

/* Reads from `descriptor`, which may be a pipe and stays open. Call stream_close() even if this returns false. */
bool stream_open(Stream *in, int descriptor);
void stream_close(Stream *in);
/* Goes to the first or next member, and fills the buffer with its start. False after the last, and on an error. */
bool stream_next_member(Stream *in);
/* Replaces the buffer's content by what follows it. False at the member's end, and on an error. */
bool stream_refill(Stream *in);

static inline int stream_byte(Stream *in) { return in->at < in->end || stream_refill(in) ? in->buffer[in->at++] : EOF; }

/* Writes a message unless there is one already, with `?` for what is not text. Returns false. */
__attribute__((format(printf, 2, 3))) bool describe_error(char error[ERROR_BYTES], const char *format, ...);
