#include "host/guarded.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The memory is mapped twice, so that it can be filled while other threads still find `array` closed. Somebody
   else's pages have no second mapping, and are filled through the file that stands for the process's memory. */
struct hm_guarded {
  char *array, *back_door;
  bool foreign;
  int memory_file;
  size_t bytes;
  bool closed;
  hm_fetch fetch;
  void *context;
  hm_guarded *next;
};

/* Recursive, so that a stray fault during a fetch ends the program and does not hang it. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static hm_guarded *all;
static struct sigaction displaced;

static hm_status refused(const char *call)
{
  return hm_fail(HM_ERROR_HOST_MEMORY, "%s() failed for a guarded array: %s", call, strerror(errno));
}

static hm_status map_twice(int file, hm_guarded *g)
{
  if (ftruncate(file, (off_t)g->bytes)) return refused("ftruncate");

  char **addresses[] = {&g->array, &g->back_door};
  for (int i = 0; i < 2; i++) {
    void *address = mmap(NULL, g->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (address == MAP_FAILED) return refused("mmap");
    *addresses[i] = address;
  }
  return HM_OK;
}

hm_status hm_guarded_create(size_t bytes, hm_fetch fetch, void *context, hm_guarded **guarded)
{
  HM_TRY(HM_HOST_NEW(1, guarded));
  pthread_mutex_lock(&lock);
  **guarded = (hm_guarded){.bytes = bytes, .fetch = fetch, .context = context, .next = all};
  all = *guarded;

  const int file = memfd_create("hipmat", MFD_CLOEXEC);
  const hm_status status = file < 0 ? refused("memfd_create") : map_twice(file, *guarded);
  if (file >= 0) close(file);
  if (status != HM_OK) hm_guarded_destroy(guarded);
  pthread_mutex_unlock(&lock);
  return status;
}

static hm_status write_to_closed(const hm_guarded *g, const char *from, size_t bytes)
{
  for (size_t done = 0; done < bytes;) {
    const ssize_t written = pwrite(g->memory_file, from + done, bytes - done, (off_t)(uintptr_t)(g->array + done));
    if (written <= 0) return refused("pwrite");
    done += (size_t)written;
  }
  return HM_OK;
}

/* A kernel may forbid such writes, and none allows them to a shared mapping. */
static hm_status try_writing_to_closed(const hm_guarded *g)
{
  const char first = *g->array;
  if (mprotect(g->array, 1, PROT_NONE)) return refused("mprotect");
  const hm_status status = write_to_closed(g, &first, 1);
  return mprotect(g->array, 1, PROT_READ | PROT_WRITE) ? refused("mprotect") : status;
}

hm_status hm_guarded_wrap(void *pages, size_t bytes, hm_fetch fetch, void *context, hm_guarded **guarded)
{
  HM_TRY(HM_HOST_NEW(1, guarded));
  pthread_mutex_lock(&lock);
  hm_guarded *g = *guarded;
  *g = (hm_guarded){.array = pages, .foreign = true, .bytes = bytes, .fetch = fetch, .context = context, .next = all};
  all = g;

  g->memory_file = open("/proc/self/mem", O_RDWR | O_CLOEXEC);
  const hm_status status = g->memory_file < 0 ? refused("open") : try_writing_to_closed(g);
  if (status != HM_OK) hm_guarded_destroy(guarded);
  pthread_mutex_unlock(&lock);
  return status;
}

void hm_guarded_destroy(hm_guarded **guarded)
{
  hm_guarded *g = *guarded, **link = &all;
  *guarded = NULL;
  if (!g) return;

  pthread_mutex_lock(&lock);
  while (*link != g) link = &(*link)->next;
  *link = g->next;
  pthread_mutex_unlock(&lock);

  if (g->foreign && g->memory_file >= 0) close(g->memory_file);
  if (!g->foreign && g->array) munmap(g->array, g->bytes);
  if (g->back_door) munmap(g->back_door, g->bytes);
  free(g);
}

void *hm_guarded_array(const hm_guarded *g) { return g->array; }
bool hm_guarded_is_closed(const hm_guarded *g) { return g->closed; }

static hm_guarded *find(const void *address)
{
  hm_guarded *g = all;
  while (g && (uintptr_t)address - (uintptr_t)g->array >= g->bytes) g = g->next;
  return g;
}

bool hm_is_guarded(const void *address)
{
  pthread_mutex_lock(&lock);
  const bool found = find(address);
  pthread_mutex_unlock(&lock);
  return found;
}

static hm_status fill_foreign(const hm_guarded *g)
{
  char *contents;
  HM_TRY(HM_HOST_NEW(g->bytes, &contents));
  hm_status status = g->fetch(g->context, contents);
  if (status == HM_OK) status = write_to_closed(g, contents, g->bytes);
  free(contents);
  return status;
}

hm_status hm_guarded_open_unfilled(hm_guarded *g)
{
  if (g->closed && mprotect(g->array, g->bytes, PROT_READ | PROT_WRITE)) return refused("mprotect");
  g->closed = false;
  return HM_OK;
}

static hm_status fill_and_open(hm_guarded *g)
{
  HM_TRY(g->foreign ? fill_foreign(g) : g->fetch(g->context, g->back_door));
  return hm_guarded_open_unfilled(g);
}

hm_status hm_guarded_open(hm_guarded *g)
{
  pthread_mutex_lock(&lock);
  const hm_status status = g->closed ? fill_and_open(g) : HM_OK;
  pthread_mutex_unlock(&lock);
  return status;
}

hm_status hm_guarded_open_within(const void *array, size_t bytes)
{
  const uintptr_t begin = (uintptr_t)array;
  hm_status status = HM_OK;
  pthread_mutex_lock(&lock);
  for (hm_guarded *g = all; g && status == HM_OK; g = g->next)
    if (begin < (uintptr_t)g->array + g->bytes && (uintptr_t)g->array < begin + bytes) status = hm_guarded_open(g);
  pthread_mutex_unlock(&lock);
  return status;
}

/* Whether the access can be repeated. Another thread may have opened the pages meanwhile. */
static bool open_at(const void *address)
{
  pthread_mutex_lock(&lock);
  hm_guarded *g = find(address);
  const bool opened = g && hm_guarded_open(g) == HM_OK;
  pthread_mutex_unlock(&lock);

  if (g && !opened) (void)fprintf(stderr, "hipmat: values could not be fetched for the host: %s\n", hm_error_text());
  return opened;
}

/* A fault on a guarded array comes from a plain load or store of code that works on it, never from inside the
   allocator or the GPU's runtime. That is why this handler may call them. */
static void on_fault(int number, siginfo_t *info, void *machine)
{
  const int saved_errno = errno;
  const bool opened = info->si_code == SEGV_ACCERR && open_at(info->si_addr);
  errno = saved_errno;
  if (opened) return;

  if (displaced.sa_handler == SIG_DFL || displaced.sa_handler == SIG_IGN) {
    (void)signal(number, SIG_DFL);
    (void)raise(number);
  } else if (displaced.sa_flags & SA_SIGINFO) {
    displaced.sa_sigaction(number, info, machine);
  } else {
    displaced.sa_handler(number);
  }
}

/* Asked every time, since PETSc and others install handlers of their own when they start. */
static hm_status install_handler(void)
{
  struct sigaction current, ours = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER};
  if (sigaction(SIGSEGV, NULL, &current)) return refused("sigaction");
  if (current.sa_sigaction == on_fault && (current.sa_flags & SA_SIGINFO)) return HM_OK;

  if (current.sa_sigaction != on_fault) displaced = current;
  sigemptyset(&ours.sa_mask);
  return sigaction(SIGSEGV, &ours, NULL) ? refused("sigaction") : HM_OK;
}

hm_status hm_guarded_close(hm_guarded *g)
{
  HM_TRY(install_handler());
  if (!g->closed && mprotect(g->array, g->bytes, PROT_NONE)) return refused("mprotect");
  g->closed = true;
  return HM_OK;
}
