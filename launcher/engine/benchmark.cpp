#include "launcher/engine/benchmark.h"

#include <algorithm>

#include "core/base/activity.h"
#include "core/device/cores.h"
#include "core/device/gpu.h"
#include "core/device/memory.h"
#include "train/optim/learning_rate.h"
#include "train/replica.h"
#include "train/tuning/micro_batch_limit.h"

namespace attend {
namespace {

// What the named parts leave of `total` is "other".
timing::Seconds mean_parts(timing::Seconds parts, double total, int64_t steps) {
  for (const auto& [name, seconds] : parts) total -= seconds;
  parts["other"] = total;
  for (auto& [name, seconds] : parts) seconds /= steps;
  return parts;
}

BenchmarkResult time_steps(World& world, const Config& config, const Dataset& data,
                           at::Device device, int64_t warm_up, int64_t steps) {
  Replica replica(world, config, method_for(config), data.vocabularies().token_space(config.model),
                  device);
  replica.initialize();
  MicroBatchLimit limit(world, config, data, replica, /*run_folder=*/{});
  empty_cache_and_reset_peak(device);  // of the probe
  limit.capture_graphs(replica);
  const RunLength length(config, data.training());
  Loader loader(data, limit.loader_options(), {});
  BenchmarkResult result{.setup = fmt::format("{} rank(s) of {}, {}", world.size(),
                                              describe(device), replica.description()),
                         .parameters = replica.model().parameters().layout().parameters(),
                         .micro_batch_tokens = limit.tokens(),
                         .attention = replica.attention()};

  Progress progress("Timing");
  double seconds = 0;
  TokenCounts tokens;
  for (int64_t step = 1; step <= warm_up + steps; ++step) {
    if (step == warm_up + 1) {
      timing::phases().take();
      timing::ops().take();
      if (replica.uses_graphs()) gpu::set_profiling(true);
    }
    activity::begin(activity::Phase::kTraining, step);
    const Stopwatch clock;
    const RankBatch batch = loader.next();
    const PendingResult pending =
        replica.step(step, batch, learning_rate(config, length, {.step = step - 1}),
                     config.loss.sampled_softmax > 0);
    if (world.any(std::array{replica.ran_out_of_memory()})[0]) {
      throw JointError(kFailed, "out of memory: lower train.micro_batch_tokens");
    }
    pending.get();  // waits for a GPU
    progress.update(fmt::format("step {}", step), 1.0 * step / (warm_up + steps));
    if (step <= warm_up) continue;
    result.speeds.push_back(batch.global_tokens.target / clock.seconds());
    seconds += clock.seconds();
    tokens = tokens + batch.global_tokens;
  }
  if (replica.uses_graphs()) gpu::set_profiling(false);
  activity::begin(activity::Phase::kFinishing, warm_up + steps);

  result.peak_memory_bytes = world.max(peak_memory_bytes(device));
  std::ranges::sort(result.speeds);
  result.target_tokens = 1.0 * tokens.target / steps;
  result.seconds = seconds / steps;
  result.phases = mean_parts(timing::phases().take(), seconds, steps);
  result.ops = mean_parts(timing::ops().take(), seconds, steps);
  return result;
}

}  // namespace

BenchmarkResult run_benchmark(World& world, const Config& config, const Dataset& data,
                              at::Device device, int64_t warm_up, int64_t steps) {
  if (device.is_cpu()) timing::ops().open();
  BenchmarkResult result = time_steps(world, config, data, device, warm_up, steps);
  if (device.is_cpu()) return result;

  // A GPU shows its parts only if it is waited for after each, which no graph allows.
  Config eager = config;
  eager.runtime.cuda_graphs = false;
  eager.runtime.micro_batch_tokens = result.micro_batch_tokens;
  eager.runtime.attention = result.attention;
  timing::ops().open(gpu::finish_queued_work);
  timing::phases().open(gpu::finish_queued_work);
  BenchmarkResult parts = time_steps(world, eager, data, device, warm_up, steps);
  result.phases = std::move(parts.phases);
  result.ops = std::move(parts.ops);
  return result;
}

}  // namespace attend
