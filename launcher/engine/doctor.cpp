#include "comm/network.h"
#include "core/config/config_file.h"
#include "core/device/precision.h"
#include "launcher/engine/binding.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/devices.h"
#include "launcher/engine/rank.h"
#include "launcher/engine/rank_job.h"
#include "model/plan/slow_paths.h"
#include "model/transformer.h"
#include "train/run/preflight.h"
#include "train/tuning/attention_choice.h"
#include "train/tuning/model_size.h"
#include "train/tuning/training_plan.h"

namespace attend {
namespace {

std::string examine_link(World& world, const Config& config, const TokenSpace& tokens,
                         at::Device device) {
  const auto communicator = make_communicator(world, config.comm.backend, device);
  const auto network = check_network(world, *communicator, config.comm.backend, device);
  const int64_t parameters = layout_of(config.model, tokens).parameters();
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
  ComputePlan plan;
  world.together([&] {
    if (request.data.empty() != request.out.empty()) {
      throw InputError("give --data and --out together, as to attend train");
    }
    if (!request.data.empty()) return;
    config = load_config(request.config, request.overrides);
    device = claim_device(world, config);
  });
  if (request.data.empty()) {
    world.set_timeout(config.comm.timeout_seconds);
    bind_to_cores(world, config.runtime.threads);
  } else {
    const RankHardware hardware = take_hardware(world, request);
    config = job.emplace(job_on(world, request, hardware)).config;
    device = hardware.device;
  }
  world.together([&] { plan = unchecked_training_plan(config, device); });
  check_ranks(world, config, job ? &job->data : nullptr, device);

  const TokenSpace tokens = job ? job->tokens() : token_space(config.model, kPapersPieces);
  check_model_fits(world, config, *method_for(config).optimizer, tokens, device);
  std::string report = describe_ranks(world, device) + "\n";
  report += examine_link(world, config, tokens, device);
  if (job) report += examine_folder(world, *job);

  report += fmt::format("Fast paths against their references, in {}:\n", name_of(plan.dtype));
  bool all_passed = true;
  const OpTestCase test = test_case_for(config.model, tokens.sizes.target, device, plan.dtype,
                                        config.data.batch_tokens);
  for (const auto& [name, passed, detail] : check_plan(world, test, plan)) {
    report += fmt::format("  {:<19}{:<8}{}\n", name, passed ? "ok" : "FAILED", detail);
    all_passed = all_passed && passed;
  }
  if (both_attentions_apply(plan, config.model)) {
    report += time_attention(world, config, plan, device).describe() + "\n";
  }
  for (const std::string& slow : find_slow_paths(config.runtime, plan.kernels, test)) {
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
