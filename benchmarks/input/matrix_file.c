/* An archive of the SuiteSparse collection holds NAME.mtx and, in any order, companions such as NAME_b.mtx and
   NAME_coord.mtx. It is read once from start to end, keeping the best member so far. */
#include "matrix_file.h"

#include "formats.h"
#include "market.h"
#include "petsc_binary.h"

#include <complex.h>
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Of two members with unrelated names, the later kind is the one that the user means. */
typedef enum { OTHER, VECTOR, FOREIGN, MATRIX } Kind;

typedef struct {
  Kind kind;
  char name[NAME_MAX + 1], error[ERROR_BYTES];
  Csr csr;
} Member;

typedef struct {
  Member best;
  /* Matrices that were passed over, and are in the way unless they turn out to be companions. */
  char (*rival)[NAME_MAX + 1];
  size_t rivals;
} Search;

static bool is_companion(const char *name, const char *of)
{
  const char *dot = strrchr(of, '.');
  const size_t stem = dot ? (size_t)(dot - of) : strlen(of);
  return stem && !strncmp(name, of, stem) && name[stem] == '_';
}

static void read_member(Stream *in, double memory, Member *member)
{
  const char *foreign = foreign_format(in->buffer, in->end);
  bool only_vectors = false;

  member->kind = MATRIX;
  if (is_petsc_binary(in->buffer, in->end)) {
    (void)petsc_binary_read(in, memory, &member->csr, &only_vectors, member->error);
  } else if (is_matrix_market(in->buffer, in->end) || (!foreign && !in->member)) {
    (void)market_read(in, memory, &member->csr, member->error);
  } else if (foreign) {
    member->kind = FOREIGN;
    (void)describe_error(member->error, "this is %s", foreign);
  } else member->kind = OTHER;

  if (only_vectors || member->csr.columns == 1) member->kind = VECTOR;
}

static bool is_better(const Member *member, const Member *best)
{
  return member->kind > best->kind || (member->kind > VECTOR && is_companion(best->name, member->name));
}

static bool consider(Search *search, Member member, char error[])
{
  if (is_better(&member, &search->best)) {
    const Member displaced = search->best;
    search->best = member;
    member = displaced;
  }
  csr_free(&member.csr);
  if (member.kind != MATRIX) return true;

  void *grown = realloc(search->rival, (search->rivals + 1) * sizeof *search->rival);
  if (!grown) return describe_error(error, "out of host memory");
  search->rival = grown;
  memcpy(search->rival[search->rivals++], member.name, sizeof member.name);
  return true;
}

static bool search_members(Stream *in, double memory, Search *search, char error[])
{
  while (stream_next_member(in)) {
    Member member = {0};
    if (in->member) (void)snprintf(member.name, sizeof member.name, "%s", basename(in->member));
    if (search->best.kind > VECTOR && is_companion(member.name, search->best.name)) continue;

    read_member(in, memory, &member);
    if (!consider(search, member, error)) return false;
  }
  return !*in->error || describe_error(error, "%s", in->error);
}

static bool check_choice(const Search *search, bool is_archive, char error[])
{
  const Member *best = &search->best;
  if (best->kind == OTHER && !is_archive) return describe_error(error, "the file is empty");
  if (best->kind == OTHER)
    return describe_error(error, "the archive holds no Matrix Market or PETSc binary file, unless compressed again");

  for (size_t r = 0; r < search->rivals; r++)
    if (!is_companion(search->rival[r], best->name))
      return describe_error(error, "the archive holds several matrices, such as %s and %s; unpack it and name them",
                            best->name, search->rival[r]);
  return !*best->error || describe_error(error, "%s%s%s", best->name, is_archive ? ": " : "", best->error);
}

/* The benchmark computes 2 A x, where the parts of x are at most 1, and adds up the parts of each difference. */
static bool check_magnitudes(const Csr *a, char error[])
{
  const double largest_row_sum = (HM_SINGLE ? FLT_MAX : DBL_MAX) / 8;
  for (hm_index i = 0; i < a->rows; i++) {
    double sum = 0;
    for (hm_index k = a->start[i]; k < a->start[i + 1]; k++) sum += fabs(creal(a->value[k])) + fabs(cimag(a->value[k]));
    if (!(sum <= largest_row_sum))
      return describe_error(error, "the values in row %lld, counting from 1, are so large that a product may overflow",
                            (long long)i + 1);
  }
  return true;
}

bool matrix_file_read(const char *path, double memory, Csr *a, char member[NAME_MAX + 1], char error[ERROR_BYTES])
{
  struct stat status;
  *a = (Csr){0};
  *error = 0;
  if (!stat(path, &status) && S_ISDIR(status.st_mode))
    return describe_error(error, "this is a directory, not a matrix file");
  const int descriptor = open(path, O_RDONLY);
  if (descriptor < 0) return describe_error(error, "%s", strerror(errno));

  Stream in;
  Search search = {0};
  (void)stream_open(&in, descriptor); /* the search reports the stream's error */
  const bool done = search_members(&in, memory, &search, error) && check_choice(&search, in.member != NULL, error) &&
                    check_magnitudes(&search.best.csr, error);
  stream_close(&in);
  (void)close(descriptor);
  free(search.rival);

  *a = search.best.csr;
  memcpy(member, search.best.name, sizeof search.best.name);
  if (!done) csr_free(a);
  return done;
}
