/* The readers: the right entries from each form, and the line and cause from each fault. */
#include "from_memory.h"
#include "random.h"

#include <archive.h>
#include <archive_entry.h>
#include <complex.h>
#include <string.h>

#define COORDINATE "%%MatrixMarket matrix coordinate "
#define ARRAY "%%MatrixMarket matrix array "
#define GENERAL COORDINATE "real general\n"
#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
  const char *text;
  int rows, columns, entries;
  hm_scalar dense[9]; /* row after row */
} Form;

static const Form forms[] = {
    {GENERAL "2 3 3\n2 3 -.5\n1 2 4\n2 1 1e1\n", 2, 3, 3, {0, 4, 0, 10, 0, -0.5}},
    {GENERAL "2 2 3\n1 1 1\n2 2 0\n1 1 2", 2, 2, 2, {3, 0, 0, 0}},
    {GENERAL "1 3 3\n1 1 1.5D+01\n1 2 -25d-2\n1 3 +0.5+001\n", 1, 3, 3, {15, -0.25, 5}},
    {GENERAL "2 2 0\n", 2, 2, 0, {0}},
    {GENERAL "0 0 0\n", 0, 0, 0, {0}},
    {"\xEF\xBB\xBF%%matrixmarket\tMATRIX  Coordinate REAL General \r\n%c\r\n\r\n 1\t1 1\r\n% c\r\n1\t1\t2 % c\r\n\r\n",
     1,
     1,
     1,
     {2}},
    {"\n%MatrixMarket matrix coordinate double general\r1 1 1\r1 1 2\r", 1, 1, 1, {2}},
    {COORDINATE "integer symmetric\n2 2 2\n1 1 1\n2 1 7\n", 2, 2, 3, {1, 7, 7, 0}},
    {COORDINATE "unsigned-integer general\n1 2 1\n1 2 7\n", 1, 2, 1, {0, 7}},
    {COORDINATE "real symmetric\n2 2 1\n1 2 7\n", 2, 2, 2, {0, 7, 7, 0}},
    {COORDINATE "real skew-symmetric\n2 2 1\n2 1 7\n", 2, 2, 2, {0, -7, 7, 0}},
    {COORDINATE "pattern symmetric\n2 2 2\n2 1\n2 2\n", 2, 2, 3, {0, 1, 1, 1}},
    {ARRAY "real general\n3 2\n1\n2\n0\n4\n5\n6\n", 3, 2, 5, {1, 4, 2, 5, 0, 6}},
    {ARRAY "integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", 3, 3, 9, {1, 2, 3, 2, 4, 5, 3, 5, 6}},
    {ARRAY "real skew-symmetric\n3 3\n1\n2\n3\n", 3, 3, 6, {0, -1, -2, 1, 0, -3, 2, 3, 0}},
    {ARRAY "real general\n0 3\n", 0, 3, 0, {0}},
#if HM_COMPLEX
    {COORDINATE "complex hermitian\n2 2 2\n1 1 1 0\n2 1 2 3\n", 2, 2, 3, {1, 2 - 3 * I, 2 + 3 * I, 0}},
    {COORDINATE "complex symmetric\n2 2 1\n2 1 2 3\n", 2, 2, 2, {0, 2 + 3 * I, 2 + 3 * I, 0}},
    {ARRAY "complex hermitian\n2 2\n1 0\n2 3\n4 0\n", 2, 2, 4, {1, 2 - 3 * I, 2 + 3 * I, 4}},
#endif
};

static const struct {
  const char *text, *error;
} faults[] = {
    {"", "the file is empty"},
    {"1 1 1\n1 1 1\n", "line 1: '1' is not the banner"},
    {"\x01\xFF\n", "line 1: '?\?' is not the banner"},
    {COORDINATE "real\n", "line 1: the banner must be"},
    {"%%MatrixMarket vector array real general\n", "line 1: the file holds a 'vector'"},
    {COORDINATE "quaternion general\n", "line 1: the field 'quaternion'"},
    {ARRAY "pattern general\n", "line 1: an array cannot be a pattern"},
    {GENERAL "% only this\n", "line 2: the file ends before its sizes"},
    {GENERAL "2 2\n", "line 2: expected the sizes"},
    {GENERAL "-2 2 1\n", "line 2: the row count -2 is out of range"},
    {GENERAL "2 99999999999999999999 1\n", "line 2: the column count 99999999999999999999 is more than the index type"},
    {GENERAL "2 2 2000000000\n1 1 1\n", "line 3: the file ends after 1 of 2000000000 entries"},
    {GENERAL "2000000000 2 0\n", "line 2: 2000000000 rows and 2 columns need more memory"},
    {ARRAY "real general\n40000 40000\n1\n", "line 3: the file ends after 1 of 1600000000 entries"},
    {COORDINATE "real symmetric\n2 3 0\n", "line 2: a matrix with symmetry must be square"},
    {GENERAL "2 2 2\r\n\r\n1 1 1\r\n", "line 4: the file ends after 1 of 2 entries"},
    {GENERAL "2 2 1\n1 1", "line 3: an entry needs 3 numbers, and this one has too few"},
    {GENERAL "2 2 1\n1 1 1 1 1 1 1 1 1\n", "line 3: an entry needs 3 numbers, and this one has too many"},
    {GENERAL "2 2 1\n1 1 1\n2 2 1\n", "line 4: more than the 1 entries"},
    {GENERAL "2 2 1\n0 1 1\n", "line 3: the row index 0 is out of range 1 to 2"},
    {GENERAL "2 2 1\n1 3 1\n", "line 3: the column index 3 is out of range 1 to 2"},
    {GENERAL "2 2 1\n1.5 1 1\n", "line 3: the row index '1.5' is not a whole number"},
    {GENERAL "2 2 1\n1 1 1,5\n", "line 3: the value '1,5' is not a number; use a decimal point"},
    {GENERAL "2 2 1\n1 1 1D\n", "line 3: the value '1D' is not a number"},
    {GENERAL "2 2 1\n1 1 1D999\n", "line 3: the value 1D999 is too large"},
    {GENERAL "2 2 1\n1 1 nan\n", "line 3: the value 'nan' is NaN or Inf"},
    {ARRAY "real general\n1 2\n1\n-Infinity\n", "line 4: the value '-Infinity' is NaN or Inf"},
#if !HM_SINGLE
    {GENERAL "2 2 2\n2 1 1e308\n2 1 1e308\n", "row 2, counting from 1, are so large that a product may overflow"},
#endif
    {COORDINATE "real skew-symmetric\n2 2 1\n1 1 1\n", "line 3: a skew-symmetric matrix cannot"},
    {COORDINATE "real symmetric\n2 2 2\n2 1 1\n1 2 1\n", "line 4: entries on both sides of the diagonal"},
#if !HM_COMPLEX
    {COORDINATE "complex general\n1 1 1\n1 1 1 1\n", "line 1: the matrix is complex, but this PETSc is real"},
#endif
#if !HM_INDEX64
    {GENERAL "3000000000 2 1\n1 1 1\n", "line 2: the row count 3000000000 is more than the index type can hold; use"},
    {ARRAY "real general\n70000 70000\n", "line 2: an array of 70000 by 70000 is more than the index type"},
#endif
};

static size_t to_gzip(const char *text, unsigned char *packed, size_t size)
{
  struct archive *out = archive_write_new();
  struct archive_entry *entry = archive_entry_new();
  size_t used = 0;
  archive_entry_set_filetype(entry, AE_IFREG);
  EXPECT(!archive_write_add_filter_gzip(out) && !archive_write_set_format_raw(out), "libarchive");
  EXPECT(!archive_write_open_memory(out, packed, size, &used) && !archive_write_header(out, entry), "libarchive");
  EXPECT(archive_write_data(out, text, strlen(text)) > 0 && !archive_write_free(out), "libarchive");
  archive_entry_free(entry);
  return used;
}

static void expect_matrix(const void *bytes, size_t size, const Form *form)
{
  char error[ERROR_BYTES];
  hm_scalar dense[9] = {0};
  Csr a;
  EXPECT(read_from_memory(bytes, size, &a, error), "%s\n%s", error, form->text);
  EXPECT(a.rows == form->rows && a.columns == form->columns && csr_entries(&a) == form->entries, "%s", form->text);
  expect_valid_rows(&a, form->text);
  for (hm_index i = 0; i < a.rows; i++)
    for (hm_index k = a.start[i]; k < a.start[i + 1]; k++) dense[i * a.columns + a.column[k]] = a.value[k];
  for (int k = 0; k < 9; k++) EXPECT(dense[k] == form->dense[k], "entry %d of\n%s", k, form->text);
  csr_free(&a);
}

static void expect_error(const void *bytes, size_t size, const char *wanted)
{
  char error[ERROR_BYTES];
  Csr a;
  EXPECT(!read_from_memory(bytes, size, &a, error) && strstr(error, wanted), "'%s', not '%s'", wanted, error);
}

static void shuffled_and_repeated_entries_are_summed(uint64_t seed)
{
  char text[1024];
  const int count = (int)random_below(&seed, 40);
  int used = snprintf(text, sizeof text, "%s3 3 %d\n", GENERAL, count);
  Form form = {.text = text, .rows = 3, .columns = 3};
  for (int k = 0; k < count; k++) {
    const int at = (int)random_below(&seed, 9), value = 1 + (int)random_below(&seed, 99);
    used += snprintf(text + used, sizeof text - (size_t)used, "%d %d %d\n", at / 3 + 1, at % 3 + 1, value);
    form.entries += form.dense[at] == 0;
    form.dense[at] += (hm_real)value;
  }
  expect_matrix(text, strlen(text), &form);
}

static void damaged_gzip_is_refused(void)
{
  unsigned char packed[256];
  const size_t size = to_gzip(forms[0].text, packed, sizeof packed);
  enum { GZIP_HEADER_BYTES = 10 };
  for (size_t kept = GZIP_HEADER_BYTES; kept < size; kept++) expect_error(packed, kept, "truncated");
  packed[size - 8] ^= 1; /* the checksum */
  expect_error(packed, size, "damaged");
  packed[GZIP_HEADER_BYTES] |= 6; /* no such kind of block */
  expect_error(packed, size, "damaged");
}

/* A PETSc binary file with a vector and an index set first, and a row that is unsorted and repeats a column. */
static void binary_rows_are_sorted_and_summed(void)
{
  enum { VEC = 1211214, MAT = 1211216, IS = 1211218 };
  const hm_index vector[] = {VEC, 1}, rest[] = {IS, 1, 7, MAT, 2, 3, 4, 3, 1, 2, 0, 2, 1};
  const hm_scalar entry = 9, values[] = {1, 2, 4, 8};
  const struct {
    const void *start;
    size_t size, word;
  } parts[] = {{vector, sizeof vector, sizeof(hm_index)},
               {&entry, sizeof entry, sizeof(hm_real)},
               {rest, sizeof rest, sizeof(hm_index)},
               {values, sizeof values, sizeof(hm_real)}};

  unsigned char little_endian[256] = {0}, file[256];
  size_t size = 0;
  for (size_t p = 0; p < COUNT(parts); p++) {
    memcpy(little_endian, parts[p].start, parts[p].size);
    for (size_t b = 0; b < parts[p].size; b++) file[size++] = little_endian[b ^ (parts[p].word - 1)];
  }
  expect_matrix(file, size, &(Form){"PETSc binary", 2, 3, 3, {2, 0, 5, 0, 8, 0}});
}

static void only_comments_may_be_long(void)
{
  static char text[20000];
  (void)snprintf(text, sizeof text, "%s%%%010000d\n1 1 1\n1 1 2\n", GENERAL, 0);
  expect_matrix(text, strlen(text), &(Form){text, 1, 1, 1, {2}});
  (void)snprintf(text, sizeof text, "%s1 1 1\n1 1 %010000d\n", GENERAL, 0);
  expect_error(text, strlen(text), "line 3: a word of more than");
}

int main(void)
{
  unsigned char packed[256];
  for (const Form *form = forms; form < forms + COUNT(forms); form++) {
    expect_matrix(form->text, strlen(form->text), form);
    expect_matrix(packed, to_gzip(form->text, packed, sizeof packed), form);
  }
  for (size_t f = 0; f < COUNT(faults); f++) expect_error(faults[f].text, strlen(faults[f].text), faults[f].error);
  expect_error("\xFF\xFE%\0%\0", 6, "UTF-16");
  for (uint64_t seed = 0; seed < 200; seed++) shuffled_and_repeated_entries_are_summed(seed);
  damaged_gzip_is_refused();
  binary_rows_are_sorted_and_summed();
  only_comments_may_be_long();
  return 0;
}
