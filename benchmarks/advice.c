/* Answers "will this help me?" for a matrix from a file. */
#include "bench.h"

#include <dlfcn.h>

typedef struct {
  long long shortest, longest, empty, reach; /* `reach` is the farthest that an entry lies from the diagonal */
  double mean, deviation;
  double repeated; /* the share of entries in rows that repeat the row before, as it is or moved by one column */
} Shape;

static bool RepeatsRowBefore(const Csr *a, hm_index row)
{
  const hm_index length = csr_length(a, row), *column = a->column + a->start[row];
  if (!row || !length || length != csr_length(a, row - 1)) return false;
  const hm_index shift = column[0] - column[-length];
  for (hm_index k = 1; k < length; k++)
    if (column[k] - column[k - length] != shift) return false;
  return shift == 0 || shift == 1;
}

static Shape MeasureShape(const Csr *a)
{
  const double rows = fmax((double)a->rows, 1), entries = (double)csr_entries(a);
  Shape s = {.shortest = csr_entries(a), .mean = entries / rows};
  for (hm_index i = 0; i < a->rows; i++) {
    const long long length = csr_length(a, i);
    s.shortest = PetscMin(s.shortest, length);
    s.longest = PetscMax(s.longest, length);
    s.empty += !length;
    s.deviation += ((double)length - s.mean) * ((double)length - s.mean) / rows;
    if (length) s.reach = PetscMax(s.reach, PetscMax(i - a->column[a->start[i]], a->column[a->start[i + 1] - 1] - i));
    if (RepeatsRowBefore(a, i)) s.repeated += (double)length / entries;
  }
  s.deviation = sqrt(s.deviation);
  return s;
}

static void PrintReasons(const Shape *s, const Csr *a)
{
  enum { UNEVEN = 4, SKEWED = 16, FILLS_A_GPU = 1000000 };
  printf("  why that layout:\n");
  if (s->repeated < 0.01) printf("    hardly a row repeats the row before, so there are few indices to share\n");
  else
    printf("    %.0f%% of the entries are in rows that repeat the row before, which lets them share indices\n",
           100 * s->repeated);
  printf("    entries lie up to %lld columns from the diagonal, so %s\n", s->reach,
         2 * s->reach < UINT16_MAX ? "16-bit offsets reach them" : "some may need full indices");
  if ((double)s->longest > SKEWED * fmax(s->mean, 1))
    printf("    the longest row is %.0f times the mean, and would hold up a slice unless it is split off\n",
           (double)s->longest / s->mean);
  if (UNEVEN * s->deviation > s->mean) printf("    row lengths vary, so rows are sorted where that saves padding\n");
  else printf("    row lengths are even, so slices need little padding\n");
  if (csr_entries(a) < FILLS_A_GPU)
    printf("    the matrix is too small to fill a GPU, so launching the kernel is most of the time\n");
}

static void PrintOptions(const Subject *subject)
{
  Dl_info library;
  char path[PATH_MAX];
  if (subject->peer) {
    printf("  options to use: -mat_type %s, with the vectors that go with it\n", subject->type);
    return;
  }
  const bool found = dladdr((void *)HipmatView, &library) && realpath(library.dli_fname, path);
  /* PETSc finds the entry point by the file's name, which must not have the version in it. */
  if (found) *strrchr(path, '/') = 0;
  printf("  options to use: -dll_append %s/libhipmat.so -mat_type %s -vec_type hip", found ? path : "PREFIX/lib",
         subject->type);
  if (*subject->prefix) printf(", and those you gave as -%s...", subject->prefix);
  printf("\n");
}

void PrintAdvice(const Settings *settings, const Csr *csr, Row *const rows[], int time_column, double host_time)
{
  const Shape s = MeasureShape(csr);
  bool has_layout = false;
  PetscInt best = -1;
  printf("  row lengths: %lld to %lld, mean %.1f, deviation %.1f; %lld empty rows\n", s.shortest, s.longest, s.mean,
         s.deviation, s.empty);
  for (PetscInt t = 0; t < settings->subjects; t++) {
    if (rows[t]->verdict != CORRECT) continue;
    has_layout |= strstr(rows[t]->name, "sellhip") != NULL;
    /* The emulator's times cannot rank the types. */
    if (best < 0 || (!HM_BACKEND_EMU && rows[t]->value[time_column] < rows[best]->value[time_column])) best = t;
  }
  if (has_layout && csr_entries(csr)) PrintReasons(&s, csr);
  if (best < 0) return;
  const double time = rows[best]->value[time_column];
  if (HM_BACKEND_EMU) printf("  %s multiplies it correctly; run this on a GPU to learn how fast\n", rows[best]->name);
  else
    printf("  %s is the fastest type, at %.2f times the speed of aij on one core%s\n", rows[best]->name,
           host_time / time, time > host_time ? ": this matrix is better left on the host" : "");
  PrintOptions(&settings->subject[best]);
}
