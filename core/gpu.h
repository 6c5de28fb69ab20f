#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

// The GPUs of this host. CMake picks gpu_cuda.cpp or gpu_absent.cpp.
namespace attend::gpu {

struct Card {
  std::string name;
  std::string uuid;
  bool has_bf16;
};

bool is_built_in();
int count();  // that this process can see
Card card(int index);

// Makes it this thread's GPU, with a stream of our own: the default one cannot be captured in a
// graph, and would keep step with every other.
void use(int index);

// Waits for what this thread has queued on it.
void finish_queued_work();

// The most that LibTorch has held on it.
int64_t peak_memory_bytes(int index);
void forget_peak_memory(int index);

// Gives back what LibTorch holds but does not use, which it cannot do while a graph is recorded.
void release_cached_memory();

// A pool for what graphs allocate. Graphs that share one must be replayed one after another.
struct GraphMemory {
  std::pair<uint64_t, uint64_t> id;
};

// A CUDA graph of the work that this thread queues between the constructor and end_recording().
class Graph {
 public:
  explicit Graph(GraphMemory& memory);

  void end_recording();
  void replay();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace attend::gpu
