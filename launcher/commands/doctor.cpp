#include "launcher/commands/commands.h"
#include "launcher/engine_commands.h"

namespace attend {

Action define_doctor(CLI::App& command) {
  command.description("Checks ranks, link and kernels as a run would, without training.");
  command.footer("Example:\n  mpirun -np 8 attend doctor big --data data --out run");
  const auto arguments = std::make_shared<DoctorArguments>();
  TrainRequest& request = arguments->request;
  command.add_option("config", request.config,
                     "The model whose sizes to check at; by default base");
  command.add_option("settings", request.overrides, "key=value, over what the config says");
  command
      .add_option("--data", request.data, "With --out: also check that all ranks see the same data")
      ->option_text("DATA");
  command.add_option("--out", request.out, "A run folder to create if need be, and check")
      ->option_text("RUN");

  return [arguments] { return run_in_engine(*arguments); };
}

}  // namespace attend
