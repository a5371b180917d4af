/* The emulated device, its streams and events. Work runs only when something waits for it. */
#include "emulator.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>
#include <memory>
#include <vector>

namespace
{
using Clock = std::chrono::steady_clock;

struct Queue {
  std::deque<std::function<void()>> work;
  uint64_t queued = 0, done = 0;
};

/* A point in a queue. It keeps the queue alive, as an event may outlive its stream. */
struct Mark {
  std::shared_ptr<Queue> queue;
  uint64_t position = 0;
};
} // namespace

struct hm_emu_stream {
  std::shared_ptr<Queue> queue = std::make_shared<Queue>();
  bool blocking = true;
};

struct hm_emu_event {
  Mark mark;
  std::shared_ptr<Clock::time_point> time = std::make_shared<Clock::time_point>();
};

namespace hm::emu
{
namespace
{
int nesting;
std::vector<hm_emu_stream *> streams;
hm_emu_stream null_stream;

/* The null stream is ordered with the blocking one, so they can be the same queue. */
hm_emu_stream *resolve(hipStream_t stream)
{
  if (stream) return stream;
  const auto blocking = std::find_if(streams.begin(), streams.end(), [](auto *s) { return s->blocking; });
  return blocking == streams.end() ? &null_stream : *blocking;
}

Mark end_of(hipStream_t stream) { return {resolve(stream)->queue, resolve(stream)->queue->queued}; }

void run_to(const Mark &mark)
{
  Queue *queue = mark.queue.get();
  if (!queue || queue->done >= mark.position) return;
  if (nesting++ == 0) open_memory(true);
  while (queue->done < mark.position) {
    const auto work = std::move(queue->work.front());
    queue->work.pop_front();
    work();
    queue->done++;
  }
  if (--nesting == 0) open_memory(false);
}
} // namespace

void enqueue(hipStream_t stream, std::function<void()> work)
{
  Queue &queue = *resolve(stream)->queue;
  queue.work.push_back(std::move(work));
  queue.queued++;
}

hipError_t launch(unsigned blocks, unsigned threads, size_t shared_bytes, hipStream_t stream,
                  std::function<void()> kernel)
{
  if (!grid_is_legal(blocks, threads, shared_bytes)) return fail(hipErrorInvalidValue);
  if (fault_strikes()) return fail(hipErrorUnknown);

  enqueue(stream, [=, kernel = std::move(kernel)] { run_grid(blocks, threads, shared_bytes, kernel); });
  return hipSuccess;
}
} // namespace hm::emu

using namespace hm::emu;

void hm_emu_set_wavefront(int lanes) { wavefront = lanes; }

hipError_t hipGetDeviceCount(int *count)
{
  *count = 1;
  return hipSuccess;
}

hipError_t hipGetDevice(int *ordinal)
{
  *ordinal = 0;
  return hipSuccess;
}

hipError_t hipRuntimeGetVersion(int *version)
{
  *version = 0;
  return hipSuccess;
}

hipError_t hipDriverGetVersion(int *version) { return hipRuntimeGetVersion(version); }

hipError_t hipSetDevice(int ordinal) { return ordinal == 0 ? hipSuccess : fail(hipErrorInvalidValue); }

/* A tiny device, so that test-sized matrices take the decisions that large ones take on a GPU. */
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int ordinal)
{
  *properties = {"", wavefront, 2, 512, 1 << 18};
  (void)snprintf(properties->name, sizeof properties->name, "CPU emulator (%d lanes, not for speed)", wavefront);
  return hipSetDevice(ordinal);
}

hipError_t hipDeviceSynchronize(void)
{
  run_to(end_of(&null_stream));
  for (hm_emu_stream *stream : streams) run_to(end_of(stream));
  return hipSuccess;
}

hipError_t hipStreamCreate(hipStream_t *stream) { return hipStreamCreateWithFlags(stream, 0); }

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
  run_to(end_of(&null_stream));
  *stream = new hm_emu_stream;
  (*stream)->blocking = !(flags & hipStreamNonBlocking);
  streams.push_back(*stream);
  live_objects++;
  return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
  run_to(end_of(stream));
  streams.erase(std::find(streams.begin(), streams.end(), stream));
  delete stream;
  live_objects--;
  if (streams.empty()) release_fibers();
  return hipSuccess;
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
  run_to(end_of(stream));
  return hipSuccess;
}

hipError_t hipStreamQuery(hipStream_t stream) { return hipStreamSynchronize(stream); }

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned /*flags*/)
{
  enqueue(stream, [mark = event->mark] { run_to(mark); });
  return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t *event) { return hipEventCreateWithFlags(event, 0); }

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned /*flags*/)
{
  *event = new hm_emu_event;
  live_objects++;
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event)
{
  delete event;
  live_objects--;
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
  enqueue(stream, [time = event->time] { *time = Clock::now(); });
  event->mark = end_of(stream);
  return hipSuccess;
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
  run_to(event->mark);
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop)
{
  if (!stop->mark.queue || stop->mark.queue->done < stop->mark.position) return fail(hipErrorNotReady);
  *milliseconds = std::chrono::duration<float, std::milli>(*stop->time - *start->time).count();
  return hipSuccess;
}
