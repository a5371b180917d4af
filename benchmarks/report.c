#include "report.h"

#include <errno.h>

static const char *const verdicts[] = {"ok", "WRONG", "unsupported", "skipped", "FAILED"};

PetscErrorCode ReportAdd(Report *report, const char group[], const char name[], Row **row)
{
  PetscFunctionBeginUser;
  Row **grown = realloc(report->row, ((size_t)report->rows + 1) * sizeof(Row *));
  PetscCheck(grown, PETSC_COMM_SELF, PETSC_ERR_MEM, "No memory for the results");
  report->row = grown;
  PetscCall(PetscNew(row));
  report->row[report->rows++] = *row;
  (void)snprintf((*row)->group, sizeof(*row)->group, "%s", group);
  (void)snprintf((*row)->name, sizeof(*row)->name, "%s", name);
  for (int c = 0; c < MAX_COLUMNS; c++) (*row)->value[c] = NAN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int Width(const Column *column) { return PetscMax((int)strlen(column->heading), 7); }

void ReportPrint(Report *report)
{
  int width = 16;
  for (int r = report->printed; r < report->rows; r++) width = PetscMax(width, (int)strlen(report->row[r]->name));
  printf("  %-*s", width, "");
  for (const Column *c = report->column; c < report->column + report->columns; c++)
    if (c->heading) printf(" %*s", Width(c), c->heading);
  printf("  check\n");
  for (int r = report->printed; r < report->rows; r++) {
    const Row *row = report->row[r];
    printf("  %-*s", width, row->name);
    for (int c = 0; c < report->columns; c++) {
      const Column *column = &report->column[c];
      if (!column->heading) continue;
      if (isfinite(row->value[c])) printf(" %*.*f", Width(column), column->decimals, row->value[c]);
      else printf(" %*s", Width(column), "-");
    }
    printf("  %s%s%s\n", verdicts[row->verdict], *row->note ? ": " : "", row->note);
  }
  for (; report->printed < report->rows; report->printed++) {
    const Row *row = report->row[report->printed];
    if (*row->layout) printf("  layout of %s: %s\n", row->name, row->layout);
  }
  (void)fflush(stdout);
}

void ReportSummarize(Report *report, const char name[], int column, int first, int end, const char over[])
{
  Summary s = {.least = INFINITY};
  double logarithms = 0;
  for (int r = first; r < end; r++) {
    const Row *row = report->row[r];
    if (strcmp(row->name, name) != 0 || row->verdict != CORRECT || !isfinite(row->value[column])) continue;
    logarithms += log(row->value[column]);
    s.least = fmin(s.least, row->value[column]);
    s.count++;
  }
  if (!s.count || report->summaries == MAX_SUMMARIES) return;
  s.geometric_mean = exp(logarithms / s.count);
  (void)snprintf(s.name, sizeof s.name, "%s", name);
  (void)snprintf(s.over, sizeof s.over, "%s", over);
  printf("%s%s over %s (%d): geometric mean of %s %.3f, least %.3f\n", report->summaries ? "" : "\n", name, over,
         s.count, report->column[column].heading, s.geometric_mean, s.least);
  report->summary[report->summaries++] = s;
}

void ReportSpeedUps(Report *report, int column, int speed_up)
{
  Row **const first = report->row + report->printed, **const end = report->row + report->rows;
  double best = NAN;
  for (Row **row = first; row < end; row++)
    if ((*row)->peer && (*row)->verdict == CORRECT) best = fmin(best, (*row)->value[column]);
  for (Row **row = first; row < end; row++) (*row)->value[speed_up] = best / (*row)->value[column];
}

int ReportCount(const Report *report, Verdict verdict)
{
  int count = 0;
  for (int r = 0; r < report->rows; r++) count += report->row[r]->verdict == verdict;
  return count;
}

static void JsonText(FILE *file, const char before[], const char key[], const char text[])
{
  (void)fprintf(file, "%s\"%s\": \"", before, key);
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    (void)fprintf(file, *c < ' ' ? "\\u%04x" : *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
  (void)fputc('"', file);
}

static void JsonNumber(FILE *file, const char key[], double value)
{
  if (isfinite(value)) (void)fprintf(file, ", \"%s\": %.12g", key, value);
}

PetscErrorCode ReportWriteJson(const Report *report, const char path[])
{
  FILE *file = fopen(path, "w");
  PetscFunctionBeginUser;
  PetscCheck(file, PETSC_COMM_SELF, PETSC_ERR_FILE_OPEN, "Cannot write %s: %s", path, strerror(errno));
  JsonText(file, "{", "mode", report->mode);
  JsonText(file, ", ", "backend", report->backend);
  JsonText(file, ", ", "device", report->device);
  JsonNumber(file, "scale", report->scale);
  JsonNumber(file, "copy_gb_per_s", report->copy_bandwidth / 1e9);
  (void)fputs(",\n \"results\": [", file);
  for (int r = 0; r < report->rows; r++) {
    const Row *row = report->row[r];
    JsonText(file, r ? ",\n  {" : "\n  {", "case", row->group);
    JsonText(file, ", ", "name", row->name);
    JsonText(file, ", ", "check", verdicts[row->verdict]);
    for (int c = 0; c < report->columns; c++) JsonNumber(file, report->column[c].key, row->value[c]);
    if (*row->note) JsonText(file, ", ", "note", row->note);
    if (*row->layout) JsonText(file, ", ", "layout", row->layout);
    (void)fputc('}', file);
  }
  (void)fputs("],\n \"summaries\": [", file);
  for (int s = 0; s < report->summaries; s++) {
    JsonText(file, s ? ",\n  {" : "\n  {", "name", report->summary[s].name);
    JsonText(file, ", ", "over", report->summary[s].over);
    JsonNumber(file, "count", report->summary[s].count);
    JsonNumber(file, "geometric_mean", report->summary[s].geometric_mean);
    JsonNumber(file, "least", report->summary[s].least);
    (void)fputc('}', file);
  }
  (void)fputs("]}\n", file);
  PetscCheck(!fclose(file), PETSC_COMM_SELF, PETSC_ERR_FILE_WRITE, "Cannot write %s: %s", path, strerror(errno));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ReportDestroy(Report *report)
{
  PetscFunctionBeginUser;
  for (int r = 0; r < report->rows; r++) PetscCall(PetscFree(report->row[r]));
  free(report->row);
  PetscFunctionReturn(PETSC_SUCCESS);
}
