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
  int multiprocessors;

  bool has_bf16() const { return capability >= 80; }  // and TF32
};

// CUDA's error code. To load a kernel or build a graph takes memory outside LibTorch's allocator.
inline constexpr int kOutOfMemory = 2;

bool is_built_in();
int count();  // of the GPUs that this process can see
// If count() is 0: the CUDA runtime's reason, and what cures it.
std::string why_there_is_none();
Card card(int index);
// Advice to the user, for a card for which this build holds no code.
std::string cure_for(const Card& card);

// Makes that GPU this thread's, with a stream of our own: the default stream cannot be captured in
// a graph, and would synchronize with every other stream.
void use(int index);

// Queues a memset to zero.
void clear(void* memory, int64_t bytes);

// Waits for the work that this thread has queued on its stream.
void finish_queued_work();

// How long the GPU takes over the kernels that `work` queues, by the GPU's own clock. Waits for
// those kernels.
double seconds_of(const std::function<void()>& work);

// Starts or stops the recording of a profiler that waits for this call, such as ncu
// --profile-from-start off.
void set_profiling(bool on);

// The most memory that LibTorch has reserved on that GPU. forget_peak_memory() resets this peak,
// and also releases the cached memory.
int64_t peak_memory_bytes(int index);
void forget_peak_memory(int index);

// Gives the driver back the memory that LibTorch has cached, and returns how many bytes that was.
// LibTorch cannot do so while a graph is captured.
int64_t release_cached_memory();

// CUDA loads a kernel on its first launch. Drivers before 545 may refuse that during a capture.
bool loads_kernels_while_capturing();

// A pool for what graphs allocate. Graphs that share one must be replayed one after another.
struct GraphMemory {
  // The size of one block that the first graph takes. Tensors of any sizes can be cut from that
  // block, whereas blocks taken for one shape's tensors would each be a little too small for a
  // larger shape's.
  int64_t bytes = 0;
  std::pair<uint64_t, uint64_t> id;  // LibTorch's id of the pool, which the first graph sets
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
