#include "train/hardware.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "core/device/gpu.h"
#include "train/attention_choice.h"
#include "train/slow_paths.h"

namespace attend {
namespace {

// MKL has its tuned kernels for Intel's processors only.
bool blas_is_at_home() {
  std::ifstream processor("/proc/cpuinfo");
  std::string word;
  while (processor >> word && word != "vendor_id") continue;
  return at::hasMKL() && processor >> word >> word && word == "GenuineIntel";
}

// Rank 0's setting counts: another host may not see the checkpoint that it came from yet.
AttentionChoice choose_attention(World& world, const Config& config, const FastPaths& paths,
                                 const Trial& trial) {
  const auto given = static_cast<AttentionChoice>(
      world.min(world.is_first() ? static_cast<int64_t>(config.train.attention) : INT64_MAX));
  if (!both_attentions_apply(paths, config.model, trial.dtype)) return given;
  AttentionChoice choice = given;
  std::string reason = "Attention was chosen by train.attention or earlier in this run";
  if (given == AttentionChoice::kAuto && config.train.deterministic) {
    return AttentionChoice::kAttend;  // a timing may come out otherwise next time
  }
  if (given == AttentionChoice::kAuto) {
    const AttentionTimes times = time_attention(world, config, paths, trial.device, trial.dtype);
    choice = times.faster();
    reason = times.describe();
  }
  log::info("{}: using {}", reason, choice == AttentionChoice::kAttend ? "attend's" : "LibTorch's");
  return choice;
}

}  // namespace

at::ScalarType choose_precision(Precision choice, at::Device device) {
  const bool native = device.is_cuda() && gpu::card(device.index()).has_bf16();
  if (!native && (choice == Precision::kTf32 || (choice == Precision::kBf16 && device.is_cuda()))) {
    throw InputError("the {} has no {}, which came with the A100: use the precision fp32 or auto",
                     device.is_cuda() ? gpu::card(device.index()).name : "CPU",
                     choice == Precision::kTf32 ? "tf32" : "bf16");
  }
  const bool bf16 = choice == Precision::kAuto ? native : choice == Precision::kBf16;
  return bf16 ? at::kBFloat16 : at::kFloat;
}

FastPaths choose_fast_paths(const TrainConfig& config, at::Device device) {
  if (config.kernels == KernelChoice::kReference) return {};
  if (device.is_cpu()) {
    FastPaths paths{kernels::cpu_kernels()};
    if (blas_is_at_home()) paths.kernels.gemm = nullptr;
    return paths;
  }
  FastPaths paths{kernels::cuda_kernels(), config.cuda_graphs && !config.deterministic};
  if (config.deterministic) paths.kernels.embed.reset();  // its backward adds atomically
  return paths;
}

FastPaths checked_fast_paths(World* world, const Config& config, int64_t vocabulary_size,
                             at::Device device) {
  FastPaths paths = choose_fast_paths(config.train, device);
  paths.attention = config.train.attention;
  if (device.is_cpu()) return paths;
  if (config.train.deterministic) setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*replace=*/0);
  at::globalContext().setDeterministicAlgorithms(config.train.deterministic, /*warn_only=*/false);
  at::globalContext().setDeterministicFillUninitializedMemory(false);
  at::ScalarType dtype = at::kFloat;
  const auto choose_dtype = [&] { dtype = choose_precision(config.train.precision, device); };
  world != nullptr ? world->together(choose_dtype) : choose_dtype();

  const Trial trial = trial_for(config.model, vocabulary_size, device, dtype, world != nullptr);
  at::globalContext().setAllowTF32CuBLAS(false);  // the references need all of fp32's digits
  keep_what_works(world, trial, config.train.kernels, paths);
  at::globalContext().setAllowTF32CuBLAS(config.train.precision == Precision::kTf32);

  if (world != nullptr) paths.attention = choose_attention(*world, config, paths, trial);
  paths.kernels.prefers_library_attention = paths.attention == AttentionChoice::kLibrary;
  for (const std::string& slow : slow_paths(config, paths, trial)) log::warn("slow path: {}", slow);
  forget_setup_memory(device);
  return paths;
}

bool uses_nccl(const World& world, Backend backend, at::Device device) {
  return backend == Backend::kAuto ? device.is_cuda() && world.size() > 1
                                   : backend == Backend::kNccl;
}

std::unique_ptr<Communicator> make_communicator(World& world, Backend backend, at::Device device) {
  return uses_nccl(world, backend, device) ? make_nccl_communicator(world)
                                           : make_mpi_communicator(world);
}

void check_cards_differ(std::vector<std::string> cards) {
  std::ranges::sort(cards);
  const auto distinct = std::unique(cards.begin(), cards.end()) - cards.begin();
  if (distinct == std::ssize(cards)) return;
  throw InputError(
      "{} has {} ranks on {} GPU(s), and NCCL needs a GPU for each rank: start one rank a GPU (in "
      "Slurm, "
      "--ntasks-per-node equal to --gpus-per-node), or give comm.backend=mpi",
      host_name(), cards.size(), distinct);
}

std::string allowed_cores() {
  std::ifstream status("/proc/thread-self/status");
  std::string word;
  while (status >> word && word != "Cpus_allowed_list:") continue;
  return status >> word ? word : "unknown";
}

std::string describe(at::Device device) {
  return device.is_cpu() ? fmt::format("{} CPU thread(s)", at::get_num_threads())
                         : gpu::card(device.index()).name;
}

std::string_view name_of(at::ScalarType precision) {
  return precision == at::kFloat ? "fp32" : "bf16";
}

void forget_setup_memory(at::Device device) {
  if (device.is_cuda()) gpu::forget_peak_memory(device.index());
}

int64_t peak_memory_bytes(at::Device device) {
  if (device.is_cuda()) return gpu::peak_memory_bytes(device.index());
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

}  // namespace attend
