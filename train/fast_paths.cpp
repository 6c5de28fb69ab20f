#include "train/fast_paths.h"

#include "comm/communicator.h"
#include "core/base/log.h"
#include "core/device/gpu.h"
#include "core/device/memory.h"
#include "core/device/precision.h"
#include "model/kernel_choice.h"
#include "model/slow_paths.h"
#include "train/attention_choice.h"
#include "train/graph_check.h"

namespace attend {
namespace {

// The result of the lowest rank that failed, if any did.
CheckResult worst_of_all_ranks(World& world, CheckResult result) {
  if (world.size() == 1) return result;
  const auto failed = static_cast<int>(world.min(result.passed ? world.size() : world.rank()));
  if (failed == world.size()) return result;
  return {result.name, false,
          fmt::format("on rank {}, {}", failed, world.broadcast(result.detail, failed))};
}

// Rank 0's setting counts: another host may not see the checkpoint that it came from yet.
AttentionChoice choose_attention(World& world, const Config& config, const FastPaths& paths,
                                 const Trial& trial) {
  const AttentionChoice given = world.broadcast(config.runtime.attention);
  if (!both_attentions_apply(paths, config.model, trial.dtype)) return given;
  AttentionChoice choice = given;
  std::string reason = "Attention was chosen by train.attention or earlier in this run";
  if (given == AttentionChoice::kAuto && config.runtime.deterministic) {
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

// Each chunk of logits reads the whole table and adds to its whole gradient, so few chunks are
// faster. A 16th of an A100's 40 GB holds all of a step of the paper's.
int64_t logit_rows_on(at::Device device, int64_t vocabulary_size, at::ScalarType dtype) {
  const int64_t elements = gpu::card(device.index()).memory_bytes / 16 / at::elementSize(dtype);
  return ceil_div(std::min<int64_t>(elements, INT32_MAX), vocabulary_size);
}

}  // namespace

FastPaths choose_fast_paths(const Config& config, at::Device device) {
  return {.kernels = choose_kernels(config, device),
          .graphs = device.is_cuda() && config.runtime.cuda_graphs &&
                    !config.runtime.deterministic &&
                    config.runtime.kernels != KernelChoice::kReference,
          .attention = config.runtime.attention};
}

std::vector<CheckResult> check_fast_paths(World& world, const Trial& trial, FastPaths& paths) {
  const Consensus consensus = [&](CheckResult own) {
    return worst_of_all_ranks(world, std::move(own));
  };
  std::vector<CheckResult> results = check_kernels(trial, paths.kernels, consensus);
  // Reference attention pads each sentence to the longest, and a graph must allow for a long one.
  paths.graphs = paths.graphs && self_attention_path(paths.kernels, trial.model, trial.dtype) !=
                                     ops::AttentionPath::kReference;
  if (paths.graphs) {
    results.push_back(run_check(
        "cuda_graphs", trial, [&] { return replay_difference(paths.kernels, trial); }, consensus));
    paths.graphs = results.back().passed;
  }
  return results;
}

FastPaths checked_fast_paths(World& world, const Config& config, int64_t vocabulary_size,
                             at::Device device) {
  FastPaths paths = choose_fast_paths(config, device);
  if (device.is_cpu()) return paths;

  at::ScalarType dtype = at::kFloat;
  world.together([&] { dtype = choose_precision(config.runtime, device); });
  const Trial trial =
      trial_for(config.model, vocabulary_size, device, dtype, config.data.batch_tokens);
  const std::vector<CheckResult> results = check_fast_paths(world, trial, paths);
  world.together([&] { report_failures(results, config.runtime.kernels); });

  paths.kernels.logit_rows = logit_rows_on(device, vocabulary_size, dtype);
  paths.kernels.runs_beside_nccl =
      world.size() > 1 && uses_nccl(world, config.comm.backend, device);
  paths.attention = choose_attention(world, config, paths, trial);
  paths.kernels.prefers_library_attention = paths.attention == AttentionChoice::kLibrary;
  for (const std::string& slow : slow_paths(config, paths.kernels, trial)) {
    log::warn("slow path: {}", slow);
  }
  empty_cache_and_reset_peak(device);
  return paths;
}

}  // namespace attend
