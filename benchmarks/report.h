/* The results: rows of numbers in groups, shown as a table, as JSON and as a chart. */
#pragma once

#include <hipmat.h>

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

enum { MAX_COLUMNS = 24, MAX_SUMMARIES = 256 };

typedef struct {
  const char *key;     /* in the JSON */
  const char *heading; /* in the table; NULL leaves the column out of it */
  int decimals;
} Column;

typedef enum { CORRECT, WRONG, UNSUPPORTED, SKIPPED, FAILED } Verdict;

typedef struct {
  char group[256], name[96], note[384], layout[1024];
  Verdict verdict;
  PetscBool peer;            /* not one of hipmat's own */
  double value[MAX_COLUMNS]; /* NaN where nothing was measured */
} Row;

typedef struct {
  char name[96], over[64];
  int count;
  double geometric_mean, least;
} Summary;

typedef struct {
  const char *mode, *backend;
  char device[256];
  double scale, copy_bandwidth;
  const Column *column;
  int columns, charted; /* the column that holds the time */
  Row **row;
  int rows, printed, summaries, unread_files;
  Summary summary[MAX_SUMMARIES];
} Report;

PetscErrorCode ReportAdd(Report *report, const char group[], const char name[], Row **row);
/* Prints the rows that were added since the last call. */
void ReportPrint(Report *report);
/* Prints and keeps the geometric mean of a column over the correct rows of one name, from row `first` to before `end`.
 */
void ReportSummarize(Report *report, const char name[], int column, int first, int end, const char over[]);
/* For the rows not yet printed: the least of `column` among the correct peers, over each row's own. */
void ReportSpeedUps(Report *report, int column, int speed_up);
int ReportCount(const Report *report, Verdict verdict);
PetscErrorCode ReportWriteJson(const Report *report, const char path[]);
PetscErrorCode ReportWriteChart(const Report *report, const char path[]);
PetscErrorCode ReportDestroy(Report *report);
