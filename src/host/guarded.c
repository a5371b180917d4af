#include "host/guarded.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The memory is mapped twice, so that it can be filled while other threads still find `array` closed. */
struct hm_guarded {
  char *array, *back_door;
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

void hm_guarded_destroy(hm_guarded **guarded)
{
  hm_guarded *g = *guarded, **link = &all;
  *guarded = NULL;
  if (!g) return;

  pthread_mutex_lock(&lock);
  while (*link != g) link = &(*link)->next;
  *link = g->next;
  pthread_mutex_unlock(&lock);

  if (g->array) munmap(g->array, g->bytes);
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

static hm_status fill_and_open(hm_guarded *g)
{
  HM_TRY(g->fetch(g->context, g->back_door));
  if (mprotect(g->array, g->bytes, PROT_READ | PROT_WRITE)) return refused("mprotect");
  g->closed = false;
  return HM_OK;
}

hm_status hm_guarded_open(hm_guarded *g)
{
  pthread_mutex_lock(&lock);
  const hm_status status = g->closed ? fill_and_open(g) : HM_OK;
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
