#include "host/workers.h"

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* Less work than this is done before another thread has woken. */
enum { STEPS_PER_PIECE = 1 << 16, PIECES_PER_WORKER = 4, BYTES_PER_STEP = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER, finished = PTHREAD_COND_INITIALIZER;

static struct {
  pthread_t thread[HM_MOST_WORKERS];
  int allowed, started; /* beside the caller */
  bool ending;
} team;

static struct {
  hm_status (*work)(void *, int);
  void *context;
  int pieces, next, running;
  hm_status status;
  char error[HM_ERROR_TEXT_BYTES];
} job;

/* With the lock held. */
static void take_pieces(void)
{
  while (job.next < job.pieces) {
    const int piece = job.next++;
    job.running++;
    pthread_mutex_unlock(&lock);
    const hm_status status = job.work(job.context, piece);
    pthread_mutex_lock(&lock);
    if (status != HM_OK) {
      job.status = status;
      job.next = job.pieces;
      (void)snprintf(job.error, sizeof job.error, "%s", hm_error_text());
    }
    if (!--job.running) pthread_cond_signal(&finished);
  }
}

static void *serve(void *unused)
{
  pthread_mutex_lock(&lock);
  for (take_pieces(); !team.ending; take_pieces()) pthread_cond_wait(&posted, &lock);
  pthread_mutex_unlock(&lock);
  return unused;
}

/* The program's signals stay with its own threads. If the system refuses a thread, fewer do the work. */
static void start_threads(void)
{
  sigset_t all, before;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  sigdelset(&all, SIGBUS);
  sigdelset(&all, SIGFPE);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  while (team.started < team.allowed && !pthread_create(team.thread + team.started, NULL, serve, NULL)) team.started++;
  team.allowed = team.started;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void hm_set_workers(int count)
{
  pthread_mutex_lock(&lock);
  team.ending = true;
  pthread_cond_broadcast(&posted);
  pthread_mutex_unlock(&lock);
  while (team.started) pthread_join(team.thread[--team.started], NULL);
  team.ending = false;
  team.allowed = (count < HM_MOST_WORKERS ? count : HM_MOST_WORKERS) - 1;
}

int hm_workers(void) { return team.allowed + 1; }

hm_status hm_share_pieces(int pieces, hm_status (*work)(void *, int), void *context)
{
  if (pieces < 2 || !team.allowed) {
    for (int piece = 0; piece < pieces; piece++) HM_TRY(work(context, piece));
    return HM_OK;
  }
  if (!team.started) start_threads();
  pthread_mutex_lock(&lock);
  job.work = work;
  job.context = context;
  job.pieces = pieces;
  job.next = 0;
  job.status = HM_OK;
  pthread_cond_broadcast(&posted);
  take_pieces();
  while (job.running) pthread_cond_wait(&finished, &lock);
  job.context = NULL;
  pthread_mutex_unlock(&lock);
  return job.status == HM_OK ? HM_OK : hm_fail(job.status, "%s", job.error);
}

typedef struct {
  void (*work)(void *, int64_t, int64_t);
  void *context;
  int64_t count, pieces;
} ranges;

static hm_status do_range(void *context, int piece)
{
  const ranges *r = context;
  r->work(r->context, r->count * piece / r->pieces, r->count * (piece + 1) / r->pieces);
  return HM_OK;
}

void hm_share_range(int64_t count, int64_t steps, void (*work)(void *, int64_t, int64_t), void *context)
{
  const int64_t most = team.allowed ? PIECES_PER_WORKER * hm_workers() : 1, worthwhile = steps / STEPS_PER_PIECE + 1;
  ranges r = {work, context, count, worthwhile < most ? worthwhile : most};
  if (count) (void)hm_share_pieces((int)r.pieces, do_range, &r);
}

typedef struct {
  char *to;
  const char *from; /* NULL for zeros */
} filling;

static void fill(void *context, int64_t begin, int64_t end)
{
  const filling *f = context;
  if (f->from) memcpy(f->to + begin, f->from + begin, (size_t)(end - begin));
  else memset(f->to + begin, 0, (size_t)(end - begin));
}

void hm_host_copy(void *to, const void *from, size_t bytes)
{
  hm_share_range((int64_t)bytes, (int64_t)bytes / BYTES_PER_STEP, fill, &(filling){to, from});
}

void hm_host_zero(void *to, size_t bytes) { hm_host_copy(to, NULL, bytes); }
