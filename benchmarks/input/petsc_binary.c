/* A file is a run of objects in big-endian words. A vector or an index set is its class, its length and its entries.
   A matrix is its class, three sizes, each row's length, the columns and the values. Nothing states the size of a
   scalar, so that shows only in where the objects end. */
#include "petsc_binary.h"

#include "triplets.h"

#include <math.h>
#include <string.h>

enum { FIRST_CLASS = 1211200, VEC_CLASS = 1211214, MAT_CLASS = 1211216, IS_CLASS = 1211218, LAST_CLASS = 1211299 };
enum { VEC_HEADER_WORDS = 2, MAT_HEADER_WORDS = 4, DENSE = -1, WORD = sizeof(hm_index) };

typedef struct {
  unsigned char *byte;
  size_t size;
} File;

typedef struct {
  size_t lengths, column, value; /* where each part begins */
  int64_t rows, columns, entries;
  bool absent;
} Matrix;

static uint64_t big_endian(const unsigned char bytes[], size_t width)
{
  uint64_t word = 0;
  for (size_t b = 0; b < width; b++) word = word << 8 | bytes[b];
  return word;
}

static int64_t word_at(const File *file, size_t offset) { return (hm_index)big_endian(file->byte + offset, WORD); }

static hm_real real_at(const File *file, size_t offset)
{
  const uint64_t wide = big_endian(file->byte + offset, sizeof(hm_real));
  const uint32_t narrow = (uint32_t)wide;
  hm_real value;
  memcpy(&value, HM_SINGLE ? (const void *)&narrow : (const void *)&wide, sizeof value);
  return value;
}

static bool begins_object(const unsigned char *start, size_t size, size_t width)
{
  return size >= width && big_endian(start, width) >= FIRST_CLASS && big_endian(start, width) <= LAST_CLASS;
}

bool is_petsc_binary(const unsigned char *start, size_t size)
{
  return begins_object(start, size, sizeof(int32_t)) || begins_object(start, size, sizeof(int64_t));
}

static bool load(Stream *in, File *file, char error[])
{
  size_t capacity = 0;
  do {
    if (file->size + in->end > capacity) {
      capacity = 2 * capacity + in->end;
      unsigned char *grown = realloc(file->byte, capacity);
      if (!grown) return describe_error(error, "out of host memory");
      file->byte = grown;
    }
    if (file->byte) memcpy(file->byte + file->size, in->buffer, in->end);
    file->size += in->end;
  } while (stream_refill(in));
  return !*in->error || describe_error(error, "%s", in->error);
}

/* Moves `at` over `count` items, and fails if the file does not have them. */
static bool pass(const File *file, size_t *at, int64_t count, size_t item_bytes, char error[])
{
  if (count < 0) return describe_error(error, "a header has a negative size");
  if ((uint64_t)count > (file->size - *at) / item_bytes)
    return describe_error(error, "a header announces %lld items, but the file has room for %zu: it is truncated",
                          (long long)count, (file->size - *at) / item_bytes);
  *at += (size_t)count * item_bytes;
  return true;
}

static bool has_header(const File *file, size_t at, size_t words, char error[])
{
  return file->size - at >= words * WORD || describe_error(error, "the file ends inside its header: it is truncated");
}

static bool ends_object(const File *file, size_t at, char error[])
{
  return at == file->size || begins_object(file->byte + at, file->size - at, WORD) ||
         describe_error(error, "byte %zu begins no PETSc object: the file is damaged, or holds other data too", at);
}

static bool pass_matrix(const File *file, size_t at, size_t scalar_bytes, Matrix *m, char error[])
{
  if (!has_header(file, at, MAT_HEADER_WORDS, error)) return false;
  m->rows = word_at(file, at += WORD);
  m->columns = word_at(file, at += WORD);
  m->entries = word_at(file, at += WORD);
  if (m->entries == DENSE) return describe_error(error, "the file holds a dense matrix; save it as aij");
  if (m->columns < 0) return describe_error(error, "a header has a negative size");

  m->lengths = at += WORD;
  if (!pass(file, &at, m->rows, WORD, error)) return false;
  m->column = at;
  if (!pass(file, &at, m->entries, WORD, error)) return false;
  m->value = at;
  return pass(file, &at, m->entries, scalar_bytes, error) && ends_object(file, at, error);
}

/* Whether the file makes sense up to the end of its first matrix, if its scalars have this size. */
static bool find_matrix(const File *file, size_t scalar_bytes, Matrix *m, char error[])
{
  *m = (Matrix){0};
  for (size_t at = 0; at < file->size;) {
    const int64_t class_id = word_at(file, at);
    if (class_id == MAT_CLASS) return pass_matrix(file, at, scalar_bytes, m, error);
    if (class_id != VEC_CLASS && class_id != IS_CLASS)
      return describe_error(error, "a PETSc object of class %lld, such as a DM, comes first; save the matrix alone",
                            (long long)class_id);

    if (!has_header(file, at, VEC_HEADER_WORDS, error)) return false;
    const int64_t length = word_at(file, at + WORD);
    at += (size_t)VEC_HEADER_WORDS * WORD;
    if (!pass(file, &at, length, class_id == VEC_CLASS ? scalar_bytes : WORD, error)) return false;
    if (!ends_object(file, at, error)) return false;
  }
  m->absent = true;
  return true;
}

/* A file that makes no sense with our scalars may with another PETSc's, which is then the cause to name. */
static void blame_other_scalars(const File *file, char error[])
{
  static const char *const kinds[] = {"real in single precision", "real in double precision, or complex in single",
                                      "complex in double precision, or real in quadruple"};
  for (size_t k = 0; k < sizeof kinds / sizeof *kinds; k++) {
    char unused[ERROR_BYTES] = "";
    Matrix m;
    if (!find_matrix(file, sizeof(float) << k, &m, unused)) continue;

    (void)snprintf(error, ERROR_BYTES, "the scalars of this PETSc binary file are %s, but this PETSc's are %s in %s",
                   kinds[k], HM_COMPLEX ? "complex" : "real", HM_SINGLE ? "single precision" : "double precision");
    return;
  }
}

static bool read_entry(const File *file, const Matrix *m, int64_t row, size_t k, Triplets *list, char error[])
{
  const int64_t column = word_at(file, m->column + k * WORD);
  if (column < 0 || column >= m->columns)
    return describe_error(error, "row %lld: the column index %lld is out of range 0 to %lld", (long long)row,
                          (long long)column, (long long)m->columns - 1);

  const size_t offset = m->value + k * sizeof(hm_scalar);
  const hm_real parts[2] = {real_at(file, offset), HM_COMPLEX ? real_at(file, offset + sizeof(hm_real)) : 0};
  if (!isfinite(parts[0]) || !isfinite(parts[1]))
    return describe_error(error, "row %lld, column %lld: the value is NaN or Inf, so no product could be checked",
                          (long long)row, (long long)column);

  Triplet entry = {.row = (hm_index)row, .column = (hm_index)column};
  memcpy(&entry.value, parts, sizeof entry.value);
  return triplets_add(list, entry) || describe_error(error, "out of host memory");
}

static bool read_rows(const File *file, const Matrix *m, Triplets *list, char error[])
{
  for (int64_t row = 0; row < m->rows; row++) {
    const int64_t length = word_at(file, m->lengths + (size_t)row * WORD);
    if (length < 0 || length > m->entries - list->count)
      return describe_error(error, "row %lld has the impossible length %lld", (long long)row, (long long)length);
    for (int64_t k = 0; k < length; k++)
      if (!read_entry(file, m, row, (size_t)list->count, list, error)) return false;
  }
  return list->count == m->entries || describe_error(error, "the rows have %lld entries, but the header announces %lld",
                                                     (long long)list->count, (long long)m->entries);
}

static bool check_layout(const File *file, double memory, Matrix *m, char error[])
{
  if (!begins_object(file->byte, file->size, WORD))
    return describe_error(error, "this PETSc binary file has %d-bit indices, but this PETSc has %d-bit ones",
                          HM_INDEX64 ? 32 : 64, 8 * WORD);
  if (!find_matrix(file, sizeof(hm_scalar), m, error)) {
    blame_other_scalars(file, error);
    return false;
  }

  if (m->absent) return describe_error(error, "this PETSc binary file holds vectors or index sets, but no matrix");
  return ((double)m->rows + (double)m->columns) * BYTES_PER_LINE <= memory ||
         describe_error(error, "%lld rows and %lld columns need more memory than this machine has", (long long)m->rows,
                        (long long)m->columns);
}

bool petsc_binary_read(Stream *in, double memory, Csr *a, bool *only_vectors, char error[ERROR_BYTES])
{
  File file = {0};
  Matrix m = {0};
  Triplets list = {0};
  bool done = load(in, &file, error) && check_layout(&file, memory, &m, error) && read_rows(&file, &m, &list, error);
  free(file.byte);
  *only_vectors = m.absent;

  *a = (Csr){.rows = (hm_index)m.rows, .columns = (hm_index)m.columns};
  done = done && (triplets_compress(&list, a) || describe_error(error, "out of host memory"));
  if (!done) csr_free(a);
  free(list.entry);
  return done;
}
