/* Ways to watch the library: its counters, its errors and what it prints. */
#include "pairs.h"

#include <stdarg.h>

static const char *const counters[] = {"device MatMult calls",  "device MatMultTranspose calls",
                                       "device MatSolve calls", "device factorisations",
                                       "device products",       "device symbolic products",
                                       "device COO assemblies", "device matrix updates",
                                       "device Vec calls",      "layout builds",
                                       "factor analyses",       "matrix value uploads",
                                       "host fallbacks",        "host reads of vectors",
                                       "bytes to device",       "bytes to host",
                                       "device memory in use"};
static PetscInt64 marked[LENGTH(counters)], latest[LENGTH(counters)];
static PetscBool frozen;

static PetscErrorCode ReadCounters(PetscInt64 values[])
{
  for (int i = 0; i < LENGTH(counters); i++) PetscCall(HipmatGetCounter(counters[i], &values[i]));
  return PETSC_SUCCESS;
}

PetscErrorCode Mark(void)
{
  frozen = PETSC_FALSE;
  return ReadCounters(marked);
}

PetscErrorCode Freeze(void)
{
  frozen = PETSC_TRUE;
  return ReadCounters(latest);
}

PetscInt64 Since(const char counter[])
{
  int i = 0;
  while (i < LENGTH(counters) && strcmp(counters[i], counter) != 0) i++;
  if (i == LENGTH(counters)) SETERRABORT(WORLD, PETSC_ERR_ARG_WRONG, "no counter is named %s", counter);
  if (!frozen) PetscCallAbort(WORLD, ReadCounters(latest));
  PetscInt64 growth = latest[i] - marked[i];
  PetscCallAbort(WORLD, (PetscErrorCode)MPI_Allreduce(MPI_IN_PLACE, &growth, 1, MPIU_INT64, MPI_SUM, WORLD));
  return growth;
}

PetscInt64 BytesMoved(void)
{
  const PetscInt64 up = Since("bytes to device");
  return up + Since("bytes to host");
}

static char caught_message[1024];

static PetscErrorCode KeepMessage(PETSC_UNUSED MPI_Comm comm, PETSC_UNUSED int line, PETSC_UNUSED const char *function,
                                  PETSC_UNUSED const char *file, PetscErrorCode code, PetscErrorType type,
                                  const char *message, PETSC_UNUSED void *context)
{
  if (type == PETSC_ERROR_INITIAL && message) (void)snprintf(caught_message, sizeof caught_message, "%s", message);
  return code;
}

PetscErrorCode CatchErrors(void)
{
  caught_message[0] = 0;
  return PetscPushErrorHandler(KeepMessage, NULL);
}

PetscErrorCode ExpectCaught(PetscErrorCode error, const char first[], const char second[])
{
  PetscCall(PetscPopErrorHandler());
  CHECK(error, "expected an error about \"%s\"", first);
  EXPECT_TEXT(caught_message, first);
  EXPECT_TEXT(caught_message, second);
  return PETSC_SUCCESS;
}

PetscErrorCode UseOptions(const char format[], ...)
{
  static char current[1024];
  va_list arguments;
  for (const char *word = strtok(current, " "); word; word = strtok(NULL, " "))
    if (word[0] == '-' && word[1] >= 'a') PetscCall(PetscOptionsClearValue(NULL, word));
  va_start(arguments, format);
  const int length = vsnprintf(current, sizeof current, format, arguments);
  va_end(arguments);
  EXPECT(length < (int)sizeof current);
  return PetscOptionsInsertString(NULL, current);
}

static FILE *capture;

PetscErrorCode BeginCapture(PetscViewer *viewer)
{
  capture = tmpfile();
  EXPECT(capture);
  return PetscViewerASCIIOpenWithFILE(WORLD, capture, viewer);
}

PetscErrorCode EndCapture(PetscViewer *viewer, const char **text)
{
  static char buffer[1 << 16];
  PetscCall(PetscViewerFlush(*viewer));
  PetscCall(PetscViewerDestroy(viewer));
  EXPECT(fseek(capture, 0, SEEK_SET) == 0);
  buffer[fread(buffer, 1, sizeof buffer - 1, capture)] = 0;
  EXPECT(fclose(capture) == 0);
  PetscCallMPI(MPI_Bcast(buffer, (int)sizeof buffer, MPI_CHAR, 0, WORLD));
  *text = buffer;
  return PETSC_SUCCESS;
}
