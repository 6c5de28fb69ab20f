#include "train/tuning/training_plan.h"

#include "comm/communicator.h"
#include "core/base/log.h"
#include "core/device/gpu.h"
#include "core/device/memory.h"
#include "core/device/precision.h"
#include "model/ops/attention.h"
#include "model/plan/choose_plan.h"
#include "model/plan/slow_paths.h"
#include "train/tuning/attention_choice.h"
#include "train/tuning/graph_check.h"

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
AttentionChoice choose_attention(World& world, const Config& config, const ComputePlan& plan,
                                 const OpTestCase& test) {
  const AttentionChoice given = world.broadcast(config.runtime.attention);
  if (!both_attentions_apply(plan, config.model)) return given;
  AttentionChoice choice = given;
  std::string reason = "Attention was chosen by train.attention or earlier in this run";
  if (given == AttentionChoice::kAuto && config.runtime.deterministic) {
    return AttentionChoice::kAttend;  // a timing may come out otherwise next time
  }
  if (given == AttentionChoice::kAuto) {
    const AttentionTimes times = time_attention(world, config, plan, test.device);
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

ComputePlan unchecked_training_plan(const Config& config, at::Device device) {
  ComputePlan plan = unchecked_plan(config.runtime, device);
  if (config.loss.consistency == 0) plan.kernels.consistency = nullptr;
  if (config.optimizer.kind != OptimizerChoice::kMuon)
    plan.kernels.muon_momentum = plan.kernels.muon_update = nullptr;
  return plan;
}

std::vector<CheckResult> check_plan(World& world, const OpTestCase& test, ComputePlan& plan) {
  const Consensus consensus = [&](CheckResult own) {
    return worst_of_all_ranks(world, std::move(own));
  };
  std::vector<CheckResult> results = check_kernels(test, plan.kernels, consensus);
  // Reference attention pads each sentence to the longest, and a graph must allow for a long one.
  plan.cuda_graphs = plan.cuda_graphs &&
                     ops::attention_path(plan, ops::self_attention_of(test.model, test.dtype)) !=
                         ops::AttentionPath::kReference;
  if (plan.cuda_graphs) {
    results.push_back(run_check(
        "cuda_graphs", test, [&] { return replay_difference(plan.kernels, test); }, consensus));
    plan.cuda_graphs = results.back().passed;
  }
  return results;
}

ComputePlan training_plan(World& world, const Config& config, int64_t vocabulary_size,
                          at::Device device) {
  ComputePlan plan;
  world.together([&] { plan = unchecked_training_plan(config, device); });
  if (device.is_cpu()) return plan;
  const OpTestCase test =
      test_case_for(config.model, vocabulary_size, device, plan.dtype, config.data.batch_tokens);
  const std::vector<CheckResult> results = check_plan(world, test, plan);
  world.together([&] { report_failures(results, config.runtime.kernels); });

  plan.logit_rows = logit_rows_on(device, vocabulary_size, plan.dtype);
  plan.runs_beside_nccl = world.size() > 1 && uses_nccl(world, config.comm.backend, device);
  plan.attention = choose_attention(world, config, plan, test);
  plan.slow_paths = find_slow_paths(config.runtime, plan.kernels, test);
  for (const std::string& slow : plan.slow_paths) log::warn("slow path: {}", slow);
  empty_cache_and_reset_peak(device);
  return plan;
}

}  // namespace attend
