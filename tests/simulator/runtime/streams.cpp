#include "tests/simulator/runtime/streams.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <thread>
#include <utility>

#include "tests/simulator/runtime/graphs.h"

namespace simulator {
namespace {

struct Stream {
  int device;
  std::deque<std::function<void()>> queue;
  int64_t queued = 0;
  int64_t done = 0;
  double clock = 0;
};

// A place in a stream's work.
struct Mark {
  std::shared_ptr<Stream> stream;  // null in an event that was never recorded
  int64_t queued = 0;
  double clock = 0;

  bool has_happened() const { return !stream || stream->done >= queued; }
};

struct Event {
  int device;
  bool has_timing;
  Mark mark;
};

struct Streams {
  std::map<cudaStream_t, std::shared_ptr<Stream>> live;
  std::set<const Event*> events;
  std::condition_variable changed;
};

Streams& streams() {
  static auto* const state = new Streams;
  return *state;
}

Mark end_of(const std::shared_ptr<Stream>& stream) {
  return {stream, stream->queued, stream->clock};
}

// Freed memory is used again in the order of one stream, so nothing may run on the default one.
const std::shared_ptr<Stream>& find_stream(cudaStream_t handle) {
  require(handle != nullptr, "work was given to the default stream, which waits for no other");
  require(streams().live.contains(handle), "a stream was used that does not exist");
  return streams().live[handle];
}

Event& find_event(cudaEvent_t handle) {
  auto* const event = reinterpret_cast<Event*>(handle);
  require(streams().events.contains(event), "an event was used that does not exist");
  return *event;
}

void wait_for(Lock& lock, const Mark& mark) {
  streams().changed.wait(lock, [&] { return mark.has_happened(); });
}

[[noreturn]] void serve(const std::shared_ptr<Stream>& stream) {
  constexpr std::chrono::microseconds kLate(500);
  for (Lock lock = lock_state();; streams().changed.notify_all()) {
    streams().changed.wait(lock, [&] { return !stream->queue.empty(); });
    std::deque<std::function<void()>> batch = std::exchange(stream->queue, {});
    lock.unlock();
    std::this_thread::sleep_for(kLate);
    for (; !batch.empty(); streams().changed.notify_all()) {
      if (lock) lock.unlock();
      batch.front()();
      batch.pop_front();
      lock.lock();
      ++stream->done;
    }
  }
}

// Work that is still running must not meet the destructors of what it uses.
void finish_at_exit() {
  Lock lock = lock_state();
  streams().changed.wait_for(lock, std::chrono::seconds(3), [] {
    return std::ranges::all_of(
        streams().live, [](const auto& entry) { return end_of(entry.second).has_happened(); });
  });
  write_report();
}

void append(const std::shared_ptr<Stream>& stream, std::function<void()> run) {
  if (stream->queued++ == 0) std::thread(serve, stream).detach();
  stream->queue.push_back(std::move(run));
  streams().changed.notify_all();
}

}  // namespace

void check_stream(cudaStream_t stream) {
  const int device = find_stream(stream)->device;
  require(device == current_device(), "a stream of GPU {} was used while GPU {} is current", device,
          current_device());
}

void submit(cudaStream_t stream, Work work) {
  check_stream(stream);
  if (!record_if_capturing(stream, work)) enqueue(stream, work);
}

void enqueue(cudaStream_t stream, const Work& work) {
  [[maybe_unused]] static const int registered = std::atexit(finish_at_exit);
  if (work.check) work.check();
  if (work.kind) count_launch(*work.kind, work.name);
  if (work.count) work.count();
  find_stream(stream)->clock += work.seconds;
  if (work.run) append(find_stream(stream), work.run);
}

std::function<void()> computing(std::function<void()> run) {
  if (!machine().computes) return {};
  return [run = std::move(run)] {
    static auto* const mutex = new std::mutex;
    const std::scoped_lock alone(*mutex);
    run();
  };
}

void wait_for_stream(Lock& lock, cudaStream_t stream) {
  require(!is_capturing(stream), "a stream was waited for while it was being captured");
  count(Count::kStreamSyncs);
  wait_for(lock, end_of(find_stream(stream)));
}

void wait_for_device(Lock& lock) {
  count(Count::kStreamSyncs);
  std::vector<Mark> ends;
  for (const auto& [handle, stream] : streams().live) {
    if (stream->device != current_device()) continue;
    require(!is_capturing(handle), "the GPU was waited for while a stream was being captured");
    ends.push_back(end_of(stream));
  }
  for (const Mark& end : ends) wait_for(lock, end);
}

}  // namespace simulator

using namespace simulator;

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  *greatest = -5;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  const Lock lock = lock_state();
  require(flags == cudaStreamNonBlocking, "only non-blocking streams are simulated");
  const auto made = std::make_shared<Stream>(current_device());
  *stream = reinterpret_cast<cudaStream_t>(made.get());
  streams().live[*stream] = made;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const Lock lock = lock_state();
  find_stream(stream);
  streams().live.erase(stream);
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  Lock lock = lock_state();
  forbid_while_capturing("cudaStreamSynchronize");
  wait_for_stream(lock, stream);
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  Lock lock = lock_state();
  wait_for_device(lock);
  return cudaSuccess;
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void* data) {
  const Lock lock = lock_state();
  submit(stream, {.run = [=] { fn(data); }});
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const Lock lock = lock_state();
  require(!is_capturing(stream), "a graph was made to wait for an event outside it");
  const Mark mark = find_event(event).mark;
  const std::shared_ptr<Stream>& waiter = find_stream(stream);
  waiter->clock = std::max(waiter->clock, mark.clock);
  if (mark.has_happened()) return cudaSuccess;
  append(waiter, [mark] {
    Lock own = lock_state();
    wait_for(own, mark);
  });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  const Lock lock = lock_state();
  static int made_since_planting = 0;
  if (option("FAULT") == "no-memory-for-second-event" && ++made_since_planting == 2) {
    return fail_with(cudaErrorMemoryAllocation);
  }
  auto* const made = new Event{current_device(), (flags & cudaEventDisableTiming) == 0};
  streams().events.insert(made);
  *event = reinterpret_cast<cudaEvent_t>(made);
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const Lock lock = lock_state();
  const std::unique_ptr<Event> gone(&find_event(event));
  streams().events.erase(gone.get());
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const Lock lock = lock_state();
  require(!is_capturing(stream), "an event was recorded in a graph, which is not simulated");
  require(find_event(event).device == find_stream(stream)->device,
          "an event was recorded on a stream of another GPU");
  find_event(event).mark = end_of(find_stream(stream));
  return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned /*flags*/) {
  return cudaEventRecord(event, stream);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const Lock lock = lock_state();
  forbid_while_capturing("cudaEventQuery");
  return find_event(event).mark.has_happened() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  Lock lock = lock_state();
  forbid_while_capturing("cudaEventSynchronize");
  count(Count::kEventSyncs);
  wait_for(lock, Mark(find_event(event).mark));
  return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  const Lock lock = lock_state();
  for (cudaEvent_t event : {start, end}) {
    const auto& [device, has_timing, mark] = find_event(event);
    require(has_timing && mark.stream && mark.has_happened(), "an event was read that has no time");
  }
  *ms = static_cast<float>(1e3 * (find_event(end).mark.clock - find_event(start).mark.clock));
  return cudaSuccess;
}
