/* The times as an SVG bar chart. Each group has its own scale, as their times differ by orders of magnitude. */
#include "report.h"

#include <errno.h>
#include <stdbool.h>

enum { WIDTH = 760, LEFT = 170, LONGEST_BAR = 460, LINE = 18, TOP = 56 };
/* A slower bar than this many times the fastest is cut off, or it would flatten the rest. */
static const double widest_ratio = 4;

static void Text(FILE *file, int x, int y, const char attributes[], const char text[])
{
  (void)fprintf(file, "<text x=\"%d\" y=\"%d\"%s>", x, y, attributes);
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    (void)fprintf(file, strchr("<>&", *c) ? "&#%d;" : "%c", *c < ' ' ? ' ' : *c);
  (void)fputs("</text>\n", file);
}

static bool IsDrawn(const Report *report, const Row *row)
{
  return row->verdict == CORRECT && isfinite(row->value[report->charted]);
}

static int GroupEnd(const Report *report, int first)
{
  int end = first;
  while (end < report->rows && !strcmp(report->row[end]->group, report->row[first]->group)) end++;
  return end;
}

static void DrawGroup(FILE *file, const Report *report, int first, int *y)
{
  const int end = GroupEnd(report, first);
  double fastest = INFINITY, slowest = 0;
  for (int r = first; r < end; r++) {
    if (!IsDrawn(report, report->row[r])) continue;
    fastest = fmin(fastest, report->row[r]->value[report->charted]);
    slowest = fmax(slowest, report->row[r]->value[report->charted]);
  }
  const double full = fmax(fmin(slowest, widest_ratio * fastest), 1e-9);
  Text(file, 10, *y += LINE, " font-weight=\"bold\"", report->row[first]->group);
  for (int r = first; r < end; r++) {
    const Row *row = report->row[r];
    const double time = row->value[report->charted];
    char label[64] = "not timed";
    int length = 0;
    Text(file, LEFT - 8, *y += LINE, " text-anchor=\"end\"", row->name);
    if (IsDrawn(report, row)) {
      length = (int)(LONGEST_BAR * fmin(time / full, 1));
      (void)snprintf(label, sizeof label, "%.*f%s", report->column[report->charted].decimals, time,
                     time > full ? " (cut off)" : "");
      (void)fprintf(file, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n", LEFT, *y - LINE + 6,
                    length, LINE - 4, row->peer ? "#a3a9b0" : "#1f6fb2");
    }
    Text(file, LEFT + length + 6, *y, "", row->verdict == WRONG ? "wrong result" : label);
  }
}

PetscErrorCode ReportWriteChart(const Report *report, const char path[])
{
  FILE *file = fopen(path, "w");
  char line[400];
  int height = TOP + LINE * report->rows, y = TOP - LINE / 2;
  PetscFunctionBeginUser;
  PetscCheck(file, PETSC_COMM_SELF, PETSC_ERR_FILE_OPEN, "Cannot write %s: %s", path, strerror(errno));
  for (int r = 0; r < report->rows; r = GroupEnd(report, r)) height += LINE;
  (void)fprintf(file,
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"sans-serif\" "
                "font-size=\"12\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
                WIDTH, height);
  (void)snprintf(line, sizeof line, "hipmat-bench -mode %s on %s", report->mode, report->device);
  Text(file, 10, 22, " font-size=\"15\" font-weight=\"bold\"", line);
  (void)snprintf(line, sizeof line, "%s; shorter is better, and each group has its own scale.%s",
                 report->column[report->charted].heading, HM_BACKEND_EMU ? " The emulator's times mean nothing." : "");
  Text(file, 10, 40, "", line);
  for (int r = 0; r < report->rows; r = GroupEnd(report, r)) DrawGroup(file, report, r, &y);
  (void)fputs("</svg>\n", file);
  PetscCheck(!fclose(file), PETSC_COMM_SELF, PETSC_ERR_FILE_WRITE, "Cannot write %s: %s", path, strerror(errno));
  PetscFunctionReturn(PETSC_SUCCESS);
}
