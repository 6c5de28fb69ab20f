#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

// The GPUs of this host. CMake picks gpu_cuda.cpp or gpu_absent.cpp.
namespace attend::gpu {

struct Card {
  std::string name;
  std::string uuid;
  int capability;  // 90 for compute capability 9.0
  int64_t memory_bytes;

  bool has_bf16() const { return capability >= 80; }  // and TF32
};

// CUDA's error code. To load a kernel or build a graph takes memory outside LibTorch's allocator.
inline constexpr int kOutOfMemory = 2;

bool is_built_in();
int count();  // that this process can see
// If that is none: the CUDA runtime's reason, and what cures it.
std::string why_there_is_none();
Card card(int index);
// What to do if this build holds no code for a card.
std::string cure_for(const Card& card);

// Makes it this thread's GPU, with a stream of our own: the default one cannot be captured in a
// graph, and would keep step with every other.
void use(int index);

// Queues a memset to zero.
void clear(void* memory, int64_t bytes);

// Waits for what this thread has queued on it.
void finish_queued_work();

// How long the GPU takes over what `work` queues, by its own clock. Waits for it.
double seconds_of(const std::function<void()>& work);

// A profiler that was told to wait for this, as by ncu --profile-from-start off, records while it
// is on.
void set_profiling(bool on);

// The most that LibTorch has held on it. Forgetting also releases the cached memory.
int64_t peak_memory_bytes(int index);
void forget_peak_memory(int index);

// Gives back what LibTorch holds but does not use, which it cannot do while a graph is captured.
// Returns how many bytes that was.
int64_t release_cached_memory();

// CUDA loads a kernel on its first launch. Drivers before 545 may refuse that during a capture.
bool loads_kernels_while_capturing();

// A pool for what graphs allocate. Graphs that share one must be replayed one after another.
struct GraphMemory {
  // Taken in one block by the first graph. Tensors of any sizes can then be cut from it, whereas
  // the blocks taken for one shape's tensors would each be a little too small for a larger shape's.
  int64_t bytes = 0;
  std::pair<uint64_t, uint64_t> id;
};

// A CUDA graph of the work that this thread queues between the constructor and end_capture().
class Graph {
 public:
  explicit Graph(GraphMemory& memory);

  void end_capture();
  void replay();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace attend::gpu
