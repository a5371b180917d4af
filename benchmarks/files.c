/* Opens a matrix file. MatLoad() trusts what it reads, so a PETSc binary file is checked here before and after. */
#include "bench.h"
#include "market.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define Require(condition, ...) PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_FILE_UNEXPECTED, __VA_ARGS__)

enum { HEADER_WORDS = 4, DENSE = -1, CLASS_IDS_NEARBY = 100 };

static double HostMemory(void) { return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE); }

static int64_t BigEndian(const unsigned char bytes[], size_t width)
{
  uint64_t word = 0;
  for (size_t b = 0; b < width; b++) word = word << 8 | bytes[b];
  return width == 4 ? (int32_t)word : (int64_t)word;
}

/* Zero where there is none to read. */
static int64_t WordAt(int descriptor, int64_t offset, size_t width)
{
  unsigned char bytes[8];
  return pread(descriptor, bytes, width, offset) == (ssize_t)width ? BigEndian(bytes, width) : 0;
}

static PetscErrorCode CheckRowLengths(int descriptor, int64_t rows, int64_t columns, int64_t entries)
{
  enum { CHUNK = 4096 };
  unsigned char chunk[CHUNK * sizeof(PetscInt)];
  int64_t sum = 0;
  PetscFunctionBeginUser;
  for (int64_t i = 0; i < rows; i++) {
    const size_t bytes = (size_t)PetscMin(CHUNK, rows - i) * sizeof(PetscInt);
    if (i % CHUNK == 0)
      Require(pread(descriptor, chunk, bytes, (HEADER_WORDS + i) * (int64_t)sizeof(PetscInt)) == (ssize_t)bytes,
              "the row lengths cannot be read");
    const int64_t length = BigEndian(chunk + i % CHUNK * sizeof(PetscInt), sizeof(PetscInt));
    Require(length >= 0 && length <= columns && length <= entries - sum, "row %lld has the impossible length %lld",
            (long long)i, (long long)length);
    sum += length;
  }
  Require(sum == entries, "the rows have %lld entries, but the header announces %lld", (long long)sum,
          (long long)entries);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckBinary(int descriptor, int64_t file_bytes, size_t width)
{
  const int64_t step = (int64_t)width, rows = WordAt(descriptor, step, width);
  const int64_t columns = WordAt(descriptor, 2 * step, width), entries = WordAt(descriptor, 3 * step, width);
  const double indices = (HEADER_WORDS + (double)rows + (double)entries) * (double)width;
  const double needed = indices + (double)entries * sizeof(PetscScalar);
  PetscFunctionBeginUser;
  Require(width == sizeof(PetscInt), "the file has %zu-bit indices, but this PETSc has %zu-bit ones", 8 * width,
          8 * sizeof(PetscInt));
  Require(file_bytes >= HEADER_WORDS * step, "the file ends inside its header: it is truncated");
  Require(entries != DENSE, "the file holds a dense matrix; save it as aij");
  Require(rows >= 0 && columns >= 0 && entries >= 0, "the header has a negative size");
  Require(needed <= (double)file_bytes,
          "%lld rows and %lld entries need %.0f bytes, but the file has %lld: it is truncated, or has smaller scalars "
          "than this PETSc",
          (long long)rows, (long long)entries, needed, (long long)file_bytes);
  /* Nothing in the file names its scalar type, but only another object may follow the values. */
  const int64_t next = WordAt(descriptor, (int64_t)needed, width);
  Require(needed == (double)file_bytes ||
              (next > MAT_FILE_CLASSID - CLASS_IDS_NEARBY && next < MAT_FILE_CLASSID + CLASS_IDS_NEARBY),
          "the values do not end where they should: the file is complex or of a higher precision, unlike this PETSc");
  Require(((double)rows + (double)columns) * BYTES_PER_LINE <= HostMemory(),
          "%lld rows and %lld columns need more memory than this machine has", (long long)rows, (long long)columns);
  PetscCall(CheckRowLengths(descriptor, rows, columns, entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CopyRows(Mat A, Csr *csr)
{
  const PetscInt *start, *column;
  const PetscScalar *value;
  PetscInt rows, columns;
  PetscBool done;
  PetscFunctionBeginUser;
  PetscCall(MatGetSize(A, NULL, &columns));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &column, &done));
  PetscCall(MatSeqAIJGetArrayRead(A, &value));
  *csr = (Csr){.rows = rows, .columns = columns};
  csr->start = calloc((size_t)rows + 1, sizeof *start);
  csr->column = calloc((size_t)start[rows] + 1, sizeof *column);
  csr->value = calloc((size_t)start[rows] + 1, sizeof *value);
  PetscCheck(csr->start && csr->column && csr->value, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  PetscCall(PetscArraycpy((PetscInt *)csr->start, start, rows + 1));
  PetscCall(PetscArraycpy((PetscInt *)csr->column, column, start[rows]));
  PetscCall(PetscArraycpy(csr->value, value, start[rows]));
  PetscCall(MatSeqAIJRestoreArrayRead(A, &value));
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &start, &column, &done));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LoadBinary(const char path[], Csr *csr)
{
  PetscViewer viewer;
  Mat A;
  PetscFunctionBeginUser;
  PetscCall(PetscViewerCreate(PETSC_COMM_SELF, &viewer));
  PetscCall(PetscViewerSetType(viewer, PETSCVIEWERBINARY));
  PetscCall(PetscViewerBinarySetSkipInfo(viewer, PETSC_TRUE)); /* an .info file would set options */
  PetscCall(PetscViewerFileSetMode(viewer, FILE_MODE_READ));
  PetscCall(PetscViewerFileSetName(viewer, path));
  PetscCall(MatCreate(PETSC_COMM_SELF, &A));
  PetscCall(MatSetType(A, MATSEQAIJ));
  PetscCall(MatLoad(A, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  PetscCall(CopyRows(A, csr));
  PetscCall(MatDestroy(&A));
  for (hm_index i = 0; i < csr->rows; i++)
    for (hm_index k = csr->start[i]; k < csr->start[i + 1]; k++) {
      const long long column = csr->column[k];
      Require(column >= 0 && column < csr->columns, "row %lld: the column index %lld is out of range 0 to %lld",
              (long long)i, column, (long long)csr->columns - 1);
      Require(k == csr->start[i] || column > csr->column[k - 1], "row %lld: the columns are not in rising order",
              (long long)i);
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ReadMatrix(const char path[], Csr *csr)
{
  char error[320];
  struct stat status;
  PetscFunctionBeginUser;
  Require(!stat(path, &status), "%s", strerror(errno));
  Require(!S_ISDIR(status.st_mode), "this is a directory, not a matrix file");
  const int descriptor = open(path, O_RDONLY);
  Require(descriptor >= 0, "%s", strerror(errno));
  for (size_t width = 4; width <= 8; width *= 2) {
    if (WordAt(descriptor, 0, width) != MAT_FILE_CLASSID) continue;
    const PetscErrorCode verdict = CheckBinary(descriptor, status.st_size, width);
    (void)close(descriptor);
    PetscCall(verdict);
    PetscFunctionReturn(LoadBinary(path, csr));
  }
  Require(market_read(descriptor, HostMemory(), csr, error, sizeof error), "%s", error);
  PetscFunctionReturn(PETSC_SUCCESS);
}
