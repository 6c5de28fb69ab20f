#include <algorithm>

#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/config/config_file.h"
#include "data/synthetic.h"
#include "launcher/engine/benchmark.h"
#include "launcher/engine/binding.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/devices.h"
#include "launcher/engine/rank.h"
#include "launcher/engine/rank_job.h"
#include "launcher/engine/workers.h"
#include "model/ops/gemm.h"
#include "train/run/job.h"
#include "train/run/preflight.h"

namespace attend {
namespace {

double gemm_share(const timing::Seconds& ops) {
  double total = 0;
  for (const auto& [name, seconds] : ops) total += seconds;
  return ops.at(ops::kGemmTime) / total;
}

Json bench_json(const BenchmarkResult& result) {
  timing::Seconds op_seconds = result.ops;
  op_seconds["matrix products"] = op_seconds[ops::kGemmTime];  // the field's released name
  op_seconds.erase(ops::kGemmTime);
  return {{"setup", result.setup},
          {"parameters", result.parameters},
          {"micro_batch_tokens", result.micro_batch_tokens},
          {"target_tokens", result.target_tokens},
          {"step_seconds", result.seconds},
          {"tokens_per_second", result.target_tokens / result.seconds},
          {"slowest_tokens_per_second", result.speeds.front()},
          {"fastest_tokens_per_second", result.speeds.back()},
          {"product_share", gemm_share(result.ops)},
          {"peak_memory_bytes", result.peak_memory_bytes},
          {"phase_seconds", result.phases},
          {"op_seconds", op_seconds}};
}

std::string table_of(std::string_view heading, const timing::Seconds& parts) {
  std::vector<std::pair<std::string_view, double>> rows(parts.begin(), parts.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second; });
  double total = 0;
  for (const auto& [name, seconds] : rows) total += seconds;
  std::string table = fmt::format("\n{:<24}{:>10}{:>8}\n", heading, "ms", "share");
  for (const auto& [name, seconds] : rows) {
    table +=
        fmt::format("  {:<22}{:>10.2f}{:>7.1f}%\n", name, 1e3 * seconds, 100 * seconds / total);
  }
  return table;
}

std::string bench_text(const BenchmarkResult& result) {
  return fmt::format(
      "{:.1f}M parameters on {}\n"
      "{:.0f} target tokens a step, in micro-batches of at most {}\n\n"
      "{:.0f} target tokens a second ({:.0f} to {:.0f}), {:.1f} ms a step\n"
      "{:.2f} GB of peak memory a rank\n{}{}",
      result.parameters / 1e6, result.setup, result.target_tokens, result.micro_batch_tokens,
      result.target_tokens / result.seconds, result.speeds.front(), result.speeds.back(),
      1e3 * result.seconds, result.peak_memory_bytes / 1e9, table_of("By phase", result.phases),
      table_of("By op", result.ops));
}

ExitStatus bench_on_rank(World& world, const BenchArguments& arguments) {
  Config config;
  std::optional<Dataset> data;
  at::Device device = at::kCPU;
  int64_t warm_up = 0;
  int64_t steps = 0;
  world.together([&] {
    check_workers_option(world, arguments.workers);
    config = load_config(arguments.config, arguments.overrides);
    config.stopping.patience = config.checkpoint.keep_best = 0;  // nothing is validated
    config.validation.best_on = kFirstSet;
    device = claim_device(world, config);
    warm_up = arguments.warm_up.value_or(device.is_cuda() ? 10 : 1);  // a card speeds up under load
    steps = arguments.steps.value_or(device.is_cuda() ? 50 : 5);
    const int64_t tokens = std::min<int64_t>((warm_up + steps) * config.data.batch_tokens, 1e8);
    data.emplace(arguments.data.empty()
                     ? synthetic_dataset(arguments.vocabulary_size, tokens,
                                         std::min<int64_t>(250, config.model.length_limit() - 1))
                     : Dataset(arguments.data));
    config = with_tables_for(*data, config, arguments.overrides);
    check_data_fits(config, *data);
    if (!arguments.data.empty() && world.local_rank() == 0) data->training().read_through();
  });
  world.set_timeout(config.comm.timeout_seconds);
  bind_to_cores(world, config.runtime.threads);
  if (const ConfigFiles files = load_config_files(arguments.config); files.is_auto) {
    const Hardware hardware = Hardware::of(world, config.runtime, device);
    world.together([&] {
      if (arguments.data.empty())
        throw InputError("auto goes by the size of the data: give --data");
      const AutoChoice choice = apply_auto_rules(config, files.keys_named_with(arguments.overrides),
                                                 CorpusSize(*data), hardware);
      log::info("{}", choice.describe());
    });
  }
  check_ranks(world, config, &*data, device);
  const BenchmarkResult result = run_benchmark(world, config, *data, device, warm_up, steps);
  if (world.is_first()) {
    fmt::print("{}", arguments.json ? to_text(bench_json(result)) : bench_text(result));
  }
  return kDone;
}

}  // namespace

int run(const BenchArguments& arguments) {
  if (!is_started_as_worker()) {
    const Config config = load_config(arguments.config, arguments.overrides);
    const int64_t workers = arguments.workers.value_or(default_workers(config.runtime));
    if (workers > 1) return launch_workers(workers);
  }
  return run_as_rank([&](World& world) { return bench_on_rank(world, arguments); });
}

}  // namespace attend
