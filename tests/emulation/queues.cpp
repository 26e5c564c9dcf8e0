// Streams, events and the virtual clock. Nothing runs until the host waits, and then only what it
// waits for, so a missing dependency gives a wrong result in one of the two orders. Work gets its
// times earlier, when it is queued.
#include "tests/emulation/inside.h"

#include <algorithm>
#include <deque>
#include <list>

using namespace emulation;

struct Stream {
  int device;
  std::deque<std::function<void()>> waiting;
  size_t done;
  Picoseconds end; // of all that is queued
  bool destroyed;  // but its work goes on, and events may point to it
};

struct Event {
  int device;
  bool timed;
  Stream *stream;
  size_t place; // so much work lies before it
  Picoseconds time;
  bool destroyed;
};

namespace {

std::list<Stream> streams;
std::list<Event> events;
Picoseconds host_time, engine_ends[EMULATED_DEVICES][ENGINES];
long waits;

size_t end_of(const Stream *stream) { return stream->done + stream->waiting.size(); }

void work_up_to(Stream *stream, size_t place) {
  while (stream->done < place) {
    stream->waiting.front()();
    stream->waiting.pop_front();
    stream->done++;
  }
}

void require_live(const Stream *stream) {
  require(stream && !stream->destroyed, "that is no stream");
}

void require_own(const Stream *stream) {
  require_live(stream);
  require(stream->device == current_device(), "that is no stream of this device");
}

void require_live(const Event *event) { require(event && !event->destroyed, "that is no event"); }

void require_recorded(const Event *event) {
  require_live(event);
  require(event->stream, "that event was never recorded");
}

// NULL stands for all.
cudaError_t work_off(Stream *wanted) {
  open_device_memory(true);
  if (reversed() || !wanted)
    for (auto stream = streams.rbegin(); stream != streams.rend(); ++stream)
      work_up_to(&*stream, end_of(&*stream));
  else
    work_up_to(wanted, end_of(wanted));
  open_device_memory(false);
  return status();
}

bool has_passed(const Event *event) {
  return event->stream->done >= event->place && event->time <= host_time;
}

} // namespace

cudaError_t emulation::enqueue(cudaStream_t stream, Cost cost, std::function<void()> work) {
  require_own(stream);
  if (status()) return status();
  host_time += EMULATED_CALL_PS;
  Picoseconds &engine = engine_ends[cost.device][cost.engine],
              &other = cost.receiver < 0 ? engine : engine_ends[cost.receiver][INBOUND];
  stream->end = engine = other = std::max({host_time, stream->end, engine, other}) + cost.time;
  stream->waiting.push_back(std::move(work));
  return cudaSuccess;
}

void emulation::hold_host(cudaStream_t stream) { host_time = std::max(host_time, stream->end); }

cudaError_t emulation::finish(cudaStream_t stream) {
  require_live(stream);
  hold_host(stream);
  return work_off(stream);
}

void emulation::forget_streams(int device) {
  streams.remove_if([=](const Stream &stream) { return stream.device == device; });
  events.remove_if([=](const Event &event) { return event.device == device; });
  std::fill_n(engine_ends[device], ENGINES, 0);
}

long emulated_waits() { return waits; }

int emulated_streams_and_events() {
  auto live = [](const auto &each) { return !each.destroyed; };
  return int(std::count_if(streams.begin(), streams.end(), live) +
             std::count_if(events.begin(), events.end(), live));
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned /*flags*/) {
  if (!status()) *stream = &streams.emplace_back(Stream{current_device()});
  return status();
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  if (status()) return status();
  require_live(stream);
  stream->destroyed = true;
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
  if (!status())
    *event = &events.emplace_back(Event{current_device(), !(flags & cudaEventDisableTiming)});
  return status();
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  if (status()) return status();
  require_live(event);
  event->destroyed = true;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  require_live(event);
  require_live(stream);
  require(event->device == stream->device, "the event is another device's");
  *event = {event->device, event->timed, stream, end_of(stream), std::max(host_time, stream->end)};
  return status();
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  require_own(stream);
  require_recorded(event);
  if (status()) return status();
  stream->end = std::max(stream->end, event->time);
  stream->waiting.emplace_back([then = *event] { work_up_to(then.stream, then.place); });
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  waits++;
  return finish(stream);
}

cudaError_t cudaDeviceSynchronize() {
  waits++;
  for (Stream &stream : streams)
    if (stream.device == current_device()) hold_host(&stream);
  return work_off(nullptr);
}

// As if the host had asked until the answer was yes.
cudaError_t cudaEventQuery(cudaEvent_t event) {
  require_recorded(event);
  host_time = std::max(host_time, event->time);
  open_device_memory(true);
  work_up_to(event->stream, event->place);
  open_device_memory(false);
  return status();
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t first, cudaEvent_t second) {
  require_recorded(first);
  require_recorded(second);
  if (first->device != second->device || !first->timed || !second->timed)
    return refuse(cudaErrorInvalidResourceHandle);
  require(has_passed(first) && has_passed(second) && first->time <= second->time,
          "those events have not both happened, in that order");
  *milliseconds = float(double(second->time - first->time) / 1e9);
  return status();
}
