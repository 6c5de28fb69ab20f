#include "comm/network.h"
#include "core/config/config_file.h"
#include "core/device/precision.h"
#include "launcher/engine/binding.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/devices.h"
#include "launcher/engine/rank.h"
#include "model/parameters.h"
#include "model/slow_paths.h"
#include "train/attention_choice.h"
#include "train/fast_paths.h"
#include "train/model_size.h"
#include "train/run/preflight.h"

namespace attend {
namespace {

std::string examine_link(World& world, const Config& config, int64_t vocabulary_size,
                         at::Device device) {
  const auto communicator = make_communicator(world, config.comm.backend, device);
  const auto network = check_network(world, *communicator, config.comm.backend, device);
  const int64_t parameters = Parameters(config.model, vocabulary_size).layout().parameters();
  return fmt::format("{}\n{}\n", network.value_or("One host needs no network"),
                     measure_link(world, *communicator, config, parameters, device));
}

// The checks of the run folder, as far as they go without loading a checkpoint.
std::string examine_folder(World& world, const Job& job) {
  const std::unique_ptr<Lease> lease = claim_run_folder(world, job.run);
  check_room(world, job, {.step = job.newest_step});
  return fmt::format("{} is free, has room, and is seen by all ranks\n", job.run.path());
}

ExitStatus examine(World& world, TrainRequest request) {
  if (request.config.find('=') != std::string::npos) {  // a setting, and no config before it
    request.overrides.insert(request.overrides.begin(), std::exchange(request.config, "base"));
  }
  std::optional<Job> job;
  Config config;
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
  world.together([&] {
    if (request.data.empty() != request.out.empty()) {
      throw InputError("give --data and --out together, as to attend train");
    }
    config = request.data.empty() ? load_config(request.config, request.overrides)
                                  : job.emplace(request).config;
    device = claim_device(world, config);
    dtype = choose_precision(config.runtime, device);
  });
  world.set_timeout(config.comm.timeout_seconds);
  bind_to_cores(world, config.runtime.threads);
  check_ranks_agree(world, config, job ? &job->data : nullptr);
  check_one_rank_a_gpu(world, config, device);

  const int64_t vocabulary_size = job ? job->data.vocabulary().size() : kPiecesByDefault;
  check_model_fits(world, config, *method_for(config).optimizer, vocabulary_size, device);
  std::string report = describe_ranks(world, device) + "\n";
  report += examine_link(world, config, vocabulary_size, device);
  if (job) report += examine_folder(world, *job);

  report += fmt::format("Fast paths against their references, in {}:\n", name_of(dtype));
  FastPaths paths = choose_fast_paths(config, device);
  bool all_passed = true;
  const Trial trial =
      trial_for(config.model, vocabulary_size, device, dtype, config.data.batch_tokens);
  for (const auto& [name, passed, detail] : check_fast_paths(world, trial, paths)) {
    report += fmt::format("  {:<19}{:<8}{}\n", name, passed ? "ok" : "FAILED", detail);
    all_passed = all_passed && passed;
  }
  if (both_attentions_apply(paths, config.model, dtype)) {
    report += time_attention(world, config, paths, device, dtype).describe() + "\n";
  }
  for (const std::string& slow : slow_paths(config, paths.kernels, trial)) {
    report += fmt::format("Slow path: {}\n", slow);
  }
  if (world.is_first()) fmt::print("{}", report);
  return all_passed ? kDone : kFailed;
}

}  // namespace

int run(const DoctorArguments& arguments) {
  return run_as_rank([&](World& world) { return examine(world, arguments.request); });
}

}  // namespace attend
