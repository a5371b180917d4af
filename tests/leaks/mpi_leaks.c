/* Linked into every program of a sanitizer build. It hides from LeakSanitizer what MPI allocates in order to start and
   stop, and nothing else: a communicator or a datatype that we forget to free is still reported. */
#include <dlfcn.h>
#include <mpi.h>
#include <sanitizer/lsan_interface.h>

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
  __lsan_disable();
  const int error = PMPI_Init_thread(argc, argv, required, provided);
  __lsan_enable();
  return error;
}

int MPI_Init(int *argc, char ***argv)
{
  int provided;
  return MPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

int MPI_Finalize(void)
{
  __lsan_disable();
  const int error = PMPI_Finalize();
  __lsan_enable();
  return error;
}

/* The launcher's client does its share of that on a thread of its own. */
const char *__lsan_default_suppressions(void) { return "leak:libpmix.so\n"; } // NOLINT(bugprone-reserved-identifier)

/* Open MPI unloads its components, after which the sanitizer takes minutes to fail to name their frames. */
int dlclose(void *handle)
{
  (void)handle;
  return 0;
}
