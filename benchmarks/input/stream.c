#include "stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdarg.h>

bool describe_error(char error[ERROR_BYTES], const char *format, ...)
{
  if (*error) return false;

  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(error, ERROR_BYTES, format, arguments);
  va_end(arguments);

  /* Messages quote the file, which need not be text. */
  for (unsigned char *c = (unsigned char *)error; *c; c++)
    if (*c < ' ' || *c > '~') *c = '?';
  return false;
}

static bool fail(Stream *in)
{
  const char *cause = archive_error_string(in->archive);
  return describe_error(in->error, "the file is truncated or damaged: %s", cause ? cause : "it cannot be unpacked");
}

bool stream_open(Stream *in, int descriptor)
{
  *in = (Stream){.archive = archive_read_new()};
  if (!in->archive) return describe_error(in->error, "out of host memory");

  /* libarchive's own gzip filter ignores the checksum, and its mtree format would claim some plain text. */
  (void)archive_read_support_filter_program_signature(in->archive, "gzip -dq", "\x1f\x8b", 2);
  (void)archive_read_support_filter_bzip2(in->archive);
  (void)archive_read_support_filter_xz(in->archive);
  (void)archive_read_support_filter_lzma(in->archive);
  (void)archive_read_support_filter_zstd(in->archive);
  (void)archive_read_support_filter_lz4(in->archive);
  (void)archive_read_support_filter_compress(in->archive);
  (void)archive_read_support_format_tar(in->archive);
  (void)archive_read_support_format_zip(in->archive);
  (void)archive_read_support_format_7zip(in->archive);
  (void)archive_read_support_format_empty(in->archive);
  (void)archive_read_support_format_raw(in->archive);
  return archive_read_open_fd(in->archive, descriptor, STREAM_BUFFER_BYTES) == ARCHIVE_OK || fail(in);
}

void stream_close(Stream *in) { (void)archive_read_free(in->archive); }

bool stream_next_member(Stream *in)
{
  struct archive_entry *entry;
  if (*in->error) return false;

  const int status = archive_read_next_header(in->archive, &entry);
  if (status == ARCHIVE_EOF) return false;
  if (status < ARCHIVE_WARN) return fail(in);

  const char *path = archive_entry_pathname(entry);
  in->member = path ? path : "a file whose name cannot be decoded";
  if (archive_format(in->archive) == ARCHIVE_FORMAT_RAW) in->member = NULL;

  (void)stream_refill(in);
  return !*in->error;
}

bool stream_refill(Stream *in)
{
  in->at = in->end = 0;
  if (*in->error) return false;

  const la_ssize_t count = archive_read_data(in->archive, in->buffer, sizeof in->buffer);
  if (count < 0) return fail(in);
  in->end = (size_t)count;
  return count > 0;
}
