#include "market.h"

#include "triplets.h"
#include "words.h"

#include <complex.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { COORDINATE, ARRAY };
enum { REAL, INTEGER, COMPLEX, PATTERN };
enum { GENERAL, SYMMETRIC, SKEW, HERMITIAN };

typedef struct {
  Words in;
  int format, field, symmetry;
  int64_t rows, columns, entries;
  bool below, above; /* whether an entry has been seen on that side of the diagonal */
  Triplets list;
} Reader;

static const char *const widen = HM_INDEX64 ? "" : "; use a PETSc with 64-bit indices";

static int find_word(const char *word, const char *const names[], int count)
{
  while (count-- > 0 && strcasecmp(word, names[count]) != 0) continue;
  return count;
}

static bool read_banner(Reader *r)
{
  static const char *const formats[] = {"coordinate", "array"}, *const fields[] = {"real", "integer", "complex",
                                                                                   "pattern"};
  static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian"};
  Words *in = &r->in;
  if (!words_next(in, false)) return words_fail(in, "the file is empty");
  if (in->word[0][0] != '%' || strcasecmp(in->word[0] + strspn(in->word[0], "%"), "MatrixMarket") != 0)
    return words_fail(in, "'%.40s' is not the banner %%%%MatrixMarket, nor is this a PETSc binary matrix", in->word[0]);
  if (in->count != 5) return words_fail(in, "the banner must be %%%%MatrixMarket matrix FORMAT FIELD SYMMETRY");
  if (strcasecmp(in->word[1], "matrix") != 0)
    return words_fail(in, "the file holds a '%.40s', not a matrix", in->word[1]);
  r->format = find_word(in->word[2], formats, 2);
  r->field = find_word(in->word[3], fields, 4);
  if (!strcasecmp(in->word[3], "double")) r->field = REAL;
  if (!strcasecmp(in->word[3], "unsigned-integer")) r->field = INTEGER; /* SciPy's */
  r->symmetry = find_word(in->word[4], symmetries, 4);
  if (r->format < 0) return words_fail(in, "the format '%.40s' is not coordinate or array", in->word[2]);
  if (r->field < 0) return words_fail(in, "the field '%.40s' is not real, integer, complex or pattern", in->word[3]);
  if (r->symmetry < 0)
    return words_fail(in, "the symmetry '%.40s' is not general, symmetric, skew-symmetric or hermitian", in->word[4]);
  if (r->format == ARRAY && r->field == PATTERN) return words_fail(in, "an array cannot be a pattern");
  if (r->field == COMPLEX && !HM_COMPLEX)
    return words_fail(in, "the matrix is complex, but this PETSc is real; build against a complex PETSc");
  return true;
}

static bool parse_integer(Words *in, int position, const char *what, int64_t least, int64_t most, int64_t *value)
{
  const char *word = in->word[position];
  char *end;
  errno = 0;
  *value = strtoll(word, &end, 10);
  if (*end) return words_fail(in, "the %s '%.40s' is not a whole number", what, word);
  if (!errno && *value >= least && *value <= most) return true;
  if (*value > 0 && most == CSR_INDEX_MAX - 1)
    return words_fail(in, "the %s %.40s is more than the index type can hold%s", what, word, widen);
  return words_fail(in, "the %s %.40s is out of range %lld to %lld", what, word, (long long)least, (long long)most);
}

/* Fortran writes D for a double's exponent, and no letter at all before an exponent of three digits. */
static bool parse_real(Words *in, int position, hm_real *value)
{
  const char *word = in->word[position];
  char respelt[LONGEST_WORD + 2], *end;
  errno = 0;
  double number = strtod(word, &end);
  const bool letter = *end == 'D' || *end == 'd',
             bare = (*end == '+' || *end == '-') && strlen(end) == 4 && strchr(word, '.');
  if (letter || bare) {
    (void)snprintf(respelt, sizeof respelt, "%.*se%s", (int)(end - word), word, end + letter);
    errno = 0;
    number = strtod(respelt, &end);
  }
  if (*end)
    return words_fail(in, "the value '%.40s' is not a number%s", word, *end == ',' ? "; use a decimal point" : "");
  if (isinf(number) ? errno == ERANGE : HM_SINGLE && fabs(number) > FLT_MAX)
    return words_fail(in, "the value %.40s is too large for this precision", word);
  if (!isfinite(number)) return words_fail(in, "the value '%.40s' is NaN or Inf, so no product could be checked", word);
  *value = (hm_real)number;
  return true;
}

static int words_per_entry(const Reader *r)
{
  return (r->format == COORDINATE ? 2 : 0) + (r->field == COMPLEX ? 2 : r->field != PATTERN);
}

static bool read_sizes(Reader *r, double memory)
{
  Words *in = &r->in;
  const int64_t most = CSR_INDEX_MAX - 1;
  if (!words_next(in, true)) return words_fail(in, "the file ends before its sizes: it is truncated");
  if (in->count != (r->format == ARRAY ? 2 : 3))
    return words_fail(in, "expected the sizes, as ROWS COLUMNS%s", r->format == ARRAY ? "" : " ENTRIES");
  if (!parse_integer(in, 0, "row count", 0, most, &r->rows) ||
      !parse_integer(in, 1, "column count", 0, most, &r->columns))
    return false;
  const double rows = (double)r->rows, columns = (double)r->columns;
  if (r->symmetry != GENERAL && r->rows != r->columns)
    return words_fail(in, "a matrix with symmetry must be square, not %.0f by %.0f", rows, columns);
  if (r->format == ARRAY) {
    const double entries =
        r->symmetry == GENERAL ? rows * columns : rows * (r->symmetry == SKEW ? rows - 1 : rows + 1) / 2;
    if (rows * columns >= (double)most)
      return words_fail(in, "an array of %.0f by %.0f is more than the index type can hold%s", rows, columns, widen);
    r->entries = (int64_t)entries;
  } else if (!parse_integer(in, 2, "entry count", 0, most, &r->entries)) return false;
  if ((rows + columns) * BYTES_PER_LINE > memory)
    return words_fail(in, "%.0f rows and %.0f columns need more memory than this machine has", rows, columns);
  return true;
}

static bool add(Reader *r, int64_t row, int64_t column, hm_scalar value)
{
  if (r->list.count == CSR_INDEX_MAX) return words_fail(&r->in, "more nonzeros than the index type can hold%s", widen);
  return triplets_add(&r->list, (Triplet){(hm_index)row, (hm_index)column, value}) ||
         words_fail(&r->in, "out of host memory");
}

static bool add_with_mirror(Reader *r, int64_t row, int64_t column, hm_scalar value)
{
  if (r->symmetry == GENERAL) return add(r, row, column, value);
  if (row == column && r->symmetry == SKEW && value != 0)
    return words_fail(&r->in, "a skew-symmetric matrix cannot have a nonzero on its diagonal");
  r->below |= row > column;
  r->above |= row < column;
  if (r->below && r->above)
    return words_fail(&r->in, "entries on both sides of the diagonal; keep one triangle, or call the matrix general");
  const hm_scalar mirrored = r->symmetry == SKEW ? -value : r->symmetry == HERMITIAN ? (hm_scalar)conj(value) : value;
  return add(r, row, column, value) && (row == column || add(r, column, row, mirrored));
}

static bool parse_value(Reader *r, int position, hm_scalar *value)
{
  hm_real parts[2] = {1, 0};
  for (int p = position; p < r->in.count; p++)
    if (!parse_real(&r->in, p, &parts[p - position])) return false;
  memcpy(value, parts, sizeof *value);
  return true;
}

/* An array goes down each column, from the diagonal if it has symmetry. */
static int64_t first_array_row(const Reader *r, int64_t column)
{
  return r->symmetry == GENERAL ? 0 : column + (r->symmetry == SKEW);
}

static bool read_entries(Reader *r)
{
  Words *in = &r->in;
  int64_t row = first_array_row(r, 0), column = 0;
  hm_scalar value;
  for (int64_t k = 0; k < r->entries; k++) {
    if (!words_next(in, true))
      return words_fail(in, "the file ends after %lld of %lld entries: it is truncated", (long long)k,
                        (long long)r->entries);
    if (in->count != words_per_entry(r))
      return words_fail(in, "an entry needs %d number%s, and this one has too %s", words_per_entry(r),
                        words_per_entry(r) > 1 ? "s" : "",
                        in->count > words_per_entry(r) ? "many" : "few; is the file truncated?");
    if (r->format == COORDINATE) {
      if (!parse_integer(in, 0, "row index", 1, r->rows, &row) ||
          !parse_integer(in, 1, "column index", 1, r->columns, &column) || !parse_value(r, 2, &value) ||
          !add_with_mirror(r, row - 1, column - 1, value))
        return false;
    } else {
      if (!parse_value(r, 0, &value) || (value != 0 && !add_with_mirror(r, row, column, value))) return false;
      if (++row == r->rows) row = first_array_row(r, ++column);
    }
  }
  if (words_next(in, true))
    return words_fail(in, "more than the %lld entries that the sizes announce", (long long)r->entries);
  return !*in->error;
}

/* Memory grows with the entries that arrive, and not with the count that the header announces. */
bool market_read(Stream *in, double memory, Csr *a, char error[ERROR_BYTES])
{
  Reader r = {.in.stream = in};
  bool done = read_banner(&r) && read_sizes(&r, memory) && read_entries(&r);

  *a = (Csr){.rows = (hm_index)r.rows, .columns = (hm_index)r.columns};
  done = done && (triplets_compress(&r.list, a) || words_fail(&r.in, "out of host memory"));
  if (!done) csr_free(a);
  memcpy(error, r.in.error, ERROR_BYTES);
  free(r.list.entry);
  return done;
}
