// Runs a CUDA grid on one CPU thread. Blocks run one after another. Each CUDA thread is a fiber
// that runs until it meets a barrier or a shuffle. A warp runs as far ahead of the others as it
// can, and blocks take their warps in alternating order, so a missing __syncthreads() shows.

#include <cuda_runtime.h>
#include <sanitizer/common_interface_defs.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <vector>

namespace {

constexpr unsigned kWarp = 32;
constexpr unsigned kMostThreads = 1024;
constexpr size_t kStackBytes = 32 << 10;

enum class State { kReady, kAtShuffle, kAtBarrier, kExited };

struct Fiber {
  ucontext_t context{};
  std::vector<char> stack;
  State state = State::kExited;
  int distance = 0;
  float offered = 0;
  float received = 0;
};

std::array<Fiber, kMostThreads> fibers;
ucontext_t scheduler;
const void* scheduler_stack = nullptr;
size_t scheduler_stack_bytes = 0;
const std::function<void()>* kernel = nullptr;

[[noreturn]] void fail(const char* what) {
  std::fprintf(stderr, "emulated CUDA, block (%u, %u): %s\n", blockIdx.x, blockIdx.y, what);
  std::abort();
}

// AddressSanitizer has to be told of each change of stack.
void suspend(State state) {
  Fiber& self = fibers[threadIdx.x];
  self.state = state;
  void* saved = nullptr;
  __sanitizer_start_switch_fiber(&saved, scheduler_stack, scheduler_stack_bytes);
  swapcontext(&self.context, &scheduler);
  __sanitizer_finish_switch_fiber(saved, &scheduler_stack, &scheduler_stack_bytes);
}

// A fiber serves the same thread number in every block.
void fiber_main() {
  __sanitizer_finish_switch_fiber(nullptr, &scheduler_stack, &scheduler_stack_bytes);
  while (true) {
    (*kernel)();
    suspend(State::kExited);
  }
}

void resume(Fiber& fiber) {
  if (fiber.stack.empty()) {
    fiber.stack.resize(kStackBytes);
    getcontext(&fiber.context);
    fiber.context.uc_stack = {.ss_sp = fiber.stack.data(), .ss_size = kStackBytes};
    makecontext(&fiber.context, fiber_main, 0);
  }
  threadIdx = dim3(&fiber - fibers.data(), 0);
  void* saved = nullptr;
  __sanitizer_start_switch_fiber(&saved, fiber.stack.data(), kStackBytes);
  swapcontext(&scheduler, &fiber.context);
  __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
}

size_t count(std::span<const Fiber> threads, State state) {
  return std::ranges::count(threads, state, &Fiber::state);
}

// Until each lane is at a barrier or has exited.
void run_warp(std::span<Fiber> lanes) {
  while (true) {
    for (Fiber& lane : lanes) {
      if (lane.state == State::kReady) resume(lane);
    }
    const size_t shuffling = count(lanes, State::kAtShuffle);
    if (shuffling == 0) return;
    if (shuffling != kWarp) fail("a shuffle that not all lanes of the warp reach");
    for (unsigned lane = 0; lane < kWarp; ++lane) {
      lanes[lane].received = lanes[lane ^ lanes[lane].distance].offered;
      lanes[lane].state = State::kReady;
    }
  }
}

void run_block() {
  static bool backwards = false;
  backwards = !backwards;
  const std::span threads(fibers.data(), blockDim.x);
  const size_t warps = threads.size() / kWarp;
  do {
    for (Fiber& thread : threads) thread.state = State::kReady;
    for (size_t i = 0; i < warps; ++i) {
      run_warp(threads.subspan((backwards ? warps - 1 - i : i) * kWarp, kWarp));
    }
  } while (count(threads, State::kAtBarrier) == threads.size());
  if (count(threads, State::kExited) != threads.size()) {
    fail("a barrier that not all threads reach");
  }
}

}  // namespace

void __syncthreads() {  // NOLINT(bugprone-reserved-identifier)
  suspend(State::kAtBarrier);
}

float __shfl_xor_sync(unsigned mask, float value,
                      int distance) {  // NOLINT(bugprone-reserved-identifier)
  if (mask != 0xffffffff) fail("only shuffles of whole warps are emulated");
  Fiber& self = fibers[threadIdx.x];
  self.offered = value;
  self.distance = distance;
  suspend(State::kAtShuffle);
  return self.received;
}

cudaError_t emulation::run_grid(const cudaLaunchConfig_t& config,
                                const std::function<void()>& thread) {
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  const bool allowed = gridDim.x > 0 && gridDim.y > 0 && gridDim.y < 65536 && blockDim.x > 0 &&
                       blockDim.x <= kMostThreads && blockDim.x % kWarp == 0 && blockDim.y == 1;
  if (!allowed) return cudaErrorInvalidConfiguration;
  kernel = &thread;
  for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y) {
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) run_block();
  }
  return cudaSuccess;
}
