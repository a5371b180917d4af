#include "words.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool words_fail(Words *in, const char *format, ...)
{
  if (*in->error) return false;
  const int used = snprintf(in->error, sizeof in->error, "line %lld: ", (long long)(in->line ? in->line : 1));
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(in->error + used, sizeof in->error - (size_t)used, format, arguments);
  va_end(arguments);
  /* The message quotes the file, which need not be text. */
  for (unsigned char *c = (unsigned char *)in->error; *c; c++)
    if (*c < ' ' || *c > '~') *c = '?';
  return false;
}

/* Newer versions of zlib forget an error with the next read, so it is looked for whenever they fetch more. */
static inline int read_byte(Words *in)
{
  if (in->file->have) return gzgetc(in->file);
  const int c = gzgetc(in->file);
  if (in->stream_status == Z_OK) (void)gzerror(in->file, &in->stream_status);
  return c;
}

/* Every style of line ending comes out as one newline. */
static inline int next_byte(Words *in)
{
  int c = read_byte(in);
  if (c == '\n' && in->after_return) c = read_byte(in);
  in->after_return = c == '\r';
  return c == '\r' ? '\n' : c;
}

static bool check_stream(Words *in)
{
  const int status = in->stream_status;
  if (status == Z_BUF_ERROR) return words_fail(in, "the compressed data end early: the file is truncated");
  if (status == Z_DATA_ERROR) return words_fail(in, "the compressed data are damaged");
  return status == Z_OK || words_fail(in, "the file cannot be read");
}

/* `c` is the line's first byte. */
static bool split_line(Words *in, int c, bool comments)
{
  bool dropping = false;
  for (int length = 0; c != '\n' && c != EOF; c = next_byte(in)) {
    if (dropping) continue;
    if (!c) return words_fail(in, "a zero byte: this is not Matrix Market text (save UTF-16 as UTF-8)");
    if (c == ' ' || c == '\t' || c == '\f') length = 0;
    else if ((c == '%' && comments) || (!length && in->count == MOST_WORDS)) dropping = true;
    else if (length == LONGEST_WORD) return words_fail(in, "a word of more than %d characters", LONGEST_WORD);
    else {
      in->count += !length;
      in->word[in->count - 1][length++] = (char)c;
      in->word[in->count - 1][length] = 0;
      if (length == 3 && in->line == 1 && in->count == 1 && !strcmp(in->word[0], "\xEF\xBB\xBF"))
        length = in->count = 0;
    }
  }
  return c != EOF || check_stream(in);
}

bool words_next(Words *in, bool comments)
{
  for (in->count = 0; !in->count;) {
    const int c = next_byte(in);
    if (c == EOF) {
      (void)check_stream(in);
      return false;
    }
    in->line++;
    if (!split_line(in, c, comments)) return false;
  }
  return true;
}
