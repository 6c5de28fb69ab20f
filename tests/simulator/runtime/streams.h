#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tests/simulator/runtime/machine.h"
#include "tests/simulator/runtime/report.h"

// Each stream does its work in order, on a thread of its own, and late, so that a missing wait
// gives a wrong result. The caller holds the lock.
namespace simulator {

inline constexpr double kLaunchSeconds = 5e-6;

struct Work {
  std::optional<Count> kind;  // none for what is no launch
  std::string name;
  double seconds = kLaunchSeconds;  // on the stream's clock, which events read
  std::function<void()> check;      // under the lock, each time that it is queued or replayed
  std::function<void()> run;        // may be empty
  std::function<void()> count;      // adds to the report, each time that it is queued; may be empty
};

// Queues it, or adds it to the graph that the stream is recording.
void submit(cudaStream_t stream, Work work);

// Queues it in any case.
void enqueue(cudaStream_t stream, const Work& work);

// `run`, if the simulator computes values, and never beside another stream's.
std::function<void()> computing(std::function<void()> run);

// Breaks a rule unless it is a live stream of this thread's GPU.
void check_stream(cudaStream_t stream);

void wait_for_stream(Lock& lock, cudaStream_t stream);
void wait_for_device(Lock& lock);

}  // namespace simulator
