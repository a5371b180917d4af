#include "formats.h"

#include <regex.h>
#include <string.h>

/* Enough for the header lines of the text formats. */
enum { HEAD_BYTES = 1024 };

static const struct {
  const char *magic, *advice;
} signatures[] = {
    {"MATLAB ", "a MATLAB .mat file; save the matrix with mmwrite, or download its Matrix Market form"},
    {"# Created by Octave", "an Octave file; save the matrix with mmwrite"},
    {"\x93NUMPY", "a NumPy .npy or .npz file; save the matrix with scipy.io.mmwrite"},
    {"\x89HDF", "an HDF5 file; save the matrix as Matrix Market or PETSc binary"},
    {"Mat Object:", "PETSc's ASCII view of a matrix; save it with -mat_view binary:FILE"},
    {"\xFF\xFE", "UTF-16 text; save it as UTF-8"},
    {"\xFE\xFF", "UTF-16 text; save it as UTF-8"},
};

static bool text_matches(const unsigned char *start, size_t size, const char *pattern)
{
  char head[HEAD_BYTES] = "";
  regex_t compiled;
  memcpy(head, start, size < sizeof head ? size : sizeof head - 1);
  if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB)) return false;

  const bool matches = !regexec(&compiled, head, 0, NULL, 0);
  regfree(&compiled);
  return matches;
}

bool is_matrix_market(const unsigned char *start, size_t size)
{
  return text_matches(start, size, "^(\xEF\xBB\xBF)?[[:space:]]*%+ *MatrixMarket");
}

const char *foreign_format(const unsigned char *start, size_t size)
{
  for (size_t s = 0; s < sizeof signatures / sizeof *signatures; s++) {
    const size_t length = strlen(signatures[s].magic);
    if (size >= length && !memcmp(start, signatures[s].magic, length)) return signatures[s].advice;
  }

  /* A title, a line of counts, and a line that begins with three letters for the type. */
  if (text_matches(start, size, "^[^\n]*\n[ 0-9\r]+\n[rcipq][suhzr][ae] +[0-9]"))
    return "a Rutherford-Boeing or Harwell-Boeing file; download or save the matrix in Matrix Market form";
  return NULL;
}
