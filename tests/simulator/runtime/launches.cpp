#include "tests/simulator/runtime/launches.h"

#include <cstring>
#include <unordered_map>
#include <utility>

#include "model/kernels/kernels.h"
#include "tests/simulator/kernels/kernel_table.h"
#include "tests/simulator/runtime/fat_binary.h"
#include "tests/simulator/runtime/graphs.h"
#include "tests/simulator/runtime/memory.h"

namespace simulator {
namespace {

struct Kernel {
  const void* fat_binary;
  const char* mangled;
  int shared_bytes_allowed = kUnaskedSharedBytes;
  std::string name;  // once it is used

  bool is_ours() const { return std::strstr(mangled, "6attend7kernels") != nullptr; }
};

// By the address of the host's stub.
std::unordered_map<const void*, Kernel>& kernels() {
  static auto* const all = new std::unordered_map<const void*, Kernel>;
  return *all;
}

Kernel& find_kernel(const void* stub) {
  const auto found = kernels().find(stub);
  require(found != kernels().end(), "a kernel was used that was never registered");
  Kernel& kernel = found->second;
  if (kernel.name.empty()) kernel.name = short_kernel_name(kernel.mangled).substr(0, 100);
  return kernel;
}

// Where the operator that this thread is inside has launched a kernel of LibTorch's.
thread_local std::optional<cudaStream_t>* uncomputed = nullptr;
thread_local cudaLaunchConfig_t pushed_configuration;

void check_configuration(const Kernel& kernel, const cudaLaunchConfig_t& launch) {
  const auto within = [](dim3 size, dim3 most) {
    return size.x - 1 < most.x && size.y - 1 < most.y && size.z - 1 < most.z;  // and none is 0
  };
  const dim3 grid = launch.gridDim;
  const dim3 block = launch.blockDim;
  require(within(grid, kLargestGrid), "{} has a grid of {} x {} x {}", kernel.name, grid.x, grid.y,
          grid.z);
  require(within(block, kLargestBlock) && block.x * block.y * block.z <= kLargestBlock.x,
          "{} has blocks of {} x {} x {} threads", kernel.name, block.x, block.y, block.z);
  require(std::cmp_less_equal(launch.dynamicSmemBytes, kernel.shared_bytes_allowed),
          "{} takes {} bytes of shared memory, but may take {}", kernel.name,
          launch.dynamicSmemBytes, kernel.shared_bytes_allowed);
}

// The planted fault: in a graph, the embedding's dropout keeps the key that it first ran with.
void freeze_dropout_key(std::vector<int64_t>& arguments, std::vector<int64_t>& key) {
  const int64_t*& rng_state =
      reinterpret_cast<attend::kernels::Embed*>(arguments.data())->dropout.rng_state;
  if (rng_state == nullptr || !key.empty()) return;
  key.assign(rng_state, rng_state + 2);
  rng_state = key.data();
}

// The planted fault: in rank 1's third replay, one logit's gradient overflows fp16.
void overflow_once(const std::vector<int64_t>& arguments) {
  constexpr uint16_t kInfinity = 0x7c00;
  static int replays = 0;
  const auto* op = reinterpret_cast<const attend::kernels::CrossEntropy*>(arguments.data());
  if (op->loss_scale != nullptr && ++replays == 3) *static_cast<uint16_t*>(op->logits) = kInfinity;
}

// What the report tells of a launch beyond its name, each time that it runs.
std::function<void()> counting(const Kernel& kernel, const cudaLaunchConfig_t& launch,
                               void** args) {
  if (kernel.name.starts_with("embed_forward_kernel")) {
    const int64_t rows = static_cast<const attend::kernels::Embed*>(args[0])->shape.rows;
    return [rows] { count(Count::kEmbeddedRows, rows); };
  }
  if (!kernel.name.starts_with("add_norm_backward_kernel")) return {};
  return [blocks = launch.gridDim.x] { count(Count::kNormBackwardBlocks, blocks); };
}

// With a copy of the arguments as they are now.
std::function<void()> on_host(const Kernel& kernel, const cudaLaunchConfig_t& launch, void** args) {
  static auto* const find = reinterpret_cast<decltype(&find_host_kernel)>(load_from_module(
      option("FAULT") == "attention-index" ? "wrong_kernels" : "host_kernels", "find_host_kernel"));
  const HostKernel* const host = find(kernel.name.c_str());
  require(host != nullptr, "{} has no build for the host", kernel.name);
  const auto arguments = std::make_shared<std::vector<int64_t>>(host->argument_bytes / 8 + 1);
  std::memcpy(arguments->data(), args[0], host->argument_bytes);
  const Grid grid{launch.gridDim.x, launch.gridDim.y, launch.blockDim.x, launch.dynamicSmemBytes};
  const bool freezes = option("FAULT") == "frozen-key" && is_capturing(launch.stream) &&
                       kernel.name.starts_with("embed_");
  const bool overflows = option("FAULT") == "overflow" && is_capturing(launch.stream) &&
                         machine().rank == 1 && kernel.name.starts_with("cross_entropy_kernel");
  return computing([=, key = std::make_shared<std::vector<int64_t>>()] {
    if (freezes) freeze_dropout_key(*arguments, *key);
    host->run(grid, arguments->data());
    if (overflows) overflow_once(*arguments);
  });
}

}  // namespace

void compute_libtorch_kernels_on_this_thread() {
  static auto* const start =
      reinterpret_cast<void (*)()>(load_from_module("aten_on_cpu", "watch_this_thread"));
  start();
}

void run_operator(const std::function<void()>& dispatch,
                  const std::function<std::function<void()>()>& on_cpu) {
  std::optional<cudaStream_t> stream;
  const std::shared_ptr<void> restore(
      nullptr, [outer = std::exchange(uncomputed, &stream)](void*) { uncomputed = outer; });
  dispatch();
  if (!stream) return;
  Work work{.seconds = 0, .run = computing(on_cpu())};
  const Lock lock = lock_state();
  submit(*stream, std::move(work));
}

}  // namespace simulator

using namespace simulator;

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* func, void** args) {
  const Lock lock = lock_state();
  const Kernel& kernel = find_kernel(func);
  if (const cudaError_t error = choose_image(kernel.fat_binary).error) return fail_with(error);
  const char* const fault = kernel.is_ours() ? "no-memory-in-backward" : "no-memory-in-libtorch";
  if (has_no_room_to_load_kernel(fault)) return fail_with(cudaErrorMemoryAllocation);
  load_on_first_use(kernel.mangled);
  check_configuration(kernel, *config);
  Work work{kernel.is_ours() ? Count::kOwnKernels : Count::kLibTorchKernels, kernel.name};
  if (kernel.is_ours()) work.count = counting(kernel, *config, args);
  const std::string slow = option("SLOW");
  if (!slow.empty() && kernel.name.find(slow) != std::string::npos) work.seconds *= 100;
  if (machine().computes && kernel.is_ours()) work.run = on_host(kernel, *config, args);
  if (machine().computes && !kernel.is_ours()) {
    require(uncomputed != nullptr, "{} was launched outside any operator", kernel.name);
    *uncomputed = config->stream;
  }
  submit(config->stream, std::move(work));
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* func, dim3 grid, dim3 block, void** args, size_t shared,
                             cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared, stream};
  return cudaLaunchKernelExC(&config, func, args);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, const void* func) {
  const Lock lock = lock_state();
  const Kernel& kernel = find_kernel(func);
  const auto [error, capability] = choose_image(kernel.fat_binary);
  if (error != cudaSuccess) return fail_with(error);
  *attr = {};
  attr->binaryVersion = attr->ptxVersion = capability;
  attr->maxThreadsPerBlock = kLargestBlock.x;
  attr->maxDynamicSharedSizeBytes = kernel.shared_bytes_allowed;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  const Lock lock = lock_state();
  Kernel& kernel = find_kernel(func);
  if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
  require(value <= machine().shared_bytes_a_block(), "{} asks for {} bytes of shared memory",
          kernel.name, value);
  kernel.shared_bytes_allowed = value;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* /*func*/,
                                                                   int threads, size_t shared,
                                                                   unsigned /*flags*/) {
  *blocks = std::min<int>(1024 / threads, machine().shared_bytes / std::max<size_t>(shared, 1));
  return cudaSuccess;
}

// What nvcc's generated code calls.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return static_cast<void**>(wrapper);
}

void __cudaRegisterFunction(void** wrapper, const char* stub, char* /*function*/,
                            const char* name) {
  const Lock lock = lock_state();
  kernels().insert_or_assign(stub, Kernel{static_cast<const void*>(wrapper), name});
}

void __cudaRegisterFatBinaryEnd() {}
void __cudaRegisterVar() {}
void __cudaUnregisterFatBinary() {}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  pushed_configuration = {grid, block, shared, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared,
                                       cudaStream_t* stream) {
  *grid = pushed_configuration.gridDim;
  *block = pushed_configuration.blockDim;
  *shared = pushed_configuration.dynamicSmemBytes;
  *stream = pushed_configuration.stream;
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* stub) {
  *kernel = stub;
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** args,
                               size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, args, shared, stream);
}
}
// NOLINTEND(bugprone-reserved-identifier)
