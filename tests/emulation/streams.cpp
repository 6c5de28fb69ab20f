#include <cuda_runtime_api.h>

#include <chrono>
#include <future>
#include <thread>
#include <utility>

#include "core/cuda_calls.h"
#include "core/errors.h"

// Each piece of work waits for the one before it, so a stream is known by its last.
struct EmulatedStream {
  std::shared_future<void> last;
};

struct EmulatedEvent {
  std::shared_future<void> after;
};

namespace {

void wait_for(const std::shared_future<void>& work) {
  if (work.valid()) work.wait();
}

void append(cudaStream_t stream, std::function<void()> work) {
  std::packaged_task task([before = stream->last, work = std::move(work)]() mutable {
    wait_for(std::exchange(before, {}));
    std::exchange(work, {})();
  });
  stream->last = task.get_future();
  std::thread(std::move(task)).detach();
}

}  // namespace

void emulation::enqueue(cudaStream_t stream, std::function<void()> work) {
  append(stream, [work = std::move(work)] {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    work();
  });
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int /*device*/) {
  return cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  *lowest = *highest = 0;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/,
                                         int /*priority*/) {
  *stream = new EmulatedStream;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  wait_for(stream->last);
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  append(stream, [after = event->after] { wait_for(after); });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new EmulatedEvent;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->after = stream->last;
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const bool done = !event->after.valid() ||
                    event->after.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  return done ? cudaSuccess : cudaErrorNotReady;
}

void attend::check_cuda(cudaError_t result) {
  if (result != cudaSuccess) {
    throw Error("emulated CUDA failed with error {}", static_cast<int>(result));
  }
}

cudaStream_t attend::current_cuda_stream() {
  static EmulatedStream computing;
  return &computing;
}
