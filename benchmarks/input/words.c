#include "words.h"

#include <stdarg.h>
#include <string.h>

bool words_fail(Words *in, const char *format, ...)
{
  char cause[ERROR_BYTES];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  return describe_error(in->error, "line %lld: %s", (long long)(in->line ? in->line : 1), cause);
}

/* Every style of line ending comes out as one newline. */
static inline int next_byte(Words *in)
{
  int c = stream_byte(in->stream);
  if (c == '\n' && in->after_return) c = stream_byte(in->stream);
  in->after_return = c == '\r';
  return c == '\r' ? '\n' : c;
}

static bool check_stream(Words *in) { return !*in->stream->error || words_fail(in, "%s", in->stream->error); }

/* `c` is the line's first byte. */
static bool split_line(Words *in, int c, bool comments)
{
  bool dropping = false;
  for (int length = 0; c != '\n' && c != EOF; c = next_byte(in)) {
    if (dropping) continue;
    if (!c) return words_fail(in, "a zero byte: this is neither Matrix Market text nor a PETSc binary file");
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
