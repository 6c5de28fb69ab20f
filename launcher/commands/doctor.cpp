#include "core/config_file.h"
#include "launcher/commands/commands.h"
#include "launcher/cores.h"
#include "launcher/devices.h"
#include "launcher/workers.h"
#include "train/hardware.h"

namespace attend {
namespace {

struct DoctorArguments {
  std::string config = "base";
  std::vector<std::string> overrides;
};

ExitStatus examine(World& world, DoctorArguments arguments) {
  constexpr int64_t kVocabularySize = 37'000;
  if (arguments.config.find('=') != std::string::npos) {  // a setting, and no config before it
    arguments.overrides.insert(arguments.overrides.begin(),
                               std::exchange(arguments.config, "base"));
  }
  Config config;
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
  world.together([&] {
    config = load_config(arguments.config, arguments.overrides);
    device = claim_device(world, config);
    dtype = choose_precision(config.train.precision, device);
  });
  bind_to_cores(world, config.train.threads);

  FastPaths paths = choose_fast_paths(config.train, device);
  std::string report = fmt::format("{} rank(s), each on {}, in {}\n", world.size(),
                                   describe(device), name_of(dtype));
  bool all_passed = true;
  for (const auto& [name, passed, detail] :
       check_fast_paths(&world, trial_for(config.model, kVocabularySize, device, dtype), paths)) {
    report += fmt::format("{:<18}{:<8}{}\n", name, passed ? "ok" : "FAILED", detail);
    all_passed = all_passed && passed;
  }
  if (world.is_first()) fmt::print("{}", report);
  return all_passed ? kDone : kFailed;
}

}  // namespace

void add_doctor_command(CommandLine& command_line) {
  Command command = command_line.add_command(
      "doctor", "Checks the fused kernels against their references on this hardware.",
      "mpirun -np 8 attend doctor big");
  const auto arguments = std::make_shared<DoctorArguments>();
  command.add("config", arguments->config, "The model whose sizes to check at; by default base");
  command.add("settings", arguments->overrides, "key=value, over what the config says");
  command.on_run([arguments] {
    return run_as_rank([&](World& world) { return examine(world, *arguments); });
  });
}

}  // namespace attend
