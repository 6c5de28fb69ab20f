#include "core/base/json_file.h"
#include "launcher/commands/commands.h"
#include "launcher/engine_commands.h"

namespace attend {

Action define_train(CLI::App& command) {
  command.description(
      "Trains a model. Given its run again it resumes, and keeps the settings that are not named.");
  command.footer("Example:\n  attend train tiny --data data --out run --workers 2 train.epochs=12");
  const auto arguments = std::make_shared<TrainArguments>();
  TrainRequest& request = arguments->request;
  command
      .add_option("config", request.config,
                  "A YAML file, or a shipped config such as tiny, base or big")
      ->required();
  command.add_option("settings", request.overrides, "key=value, over what the config says");
  command.add_option("--data", request.data, "A folder from attend prepare")
      ->required()
      ->option_text("DATA");
  command.add_option("--out", request.out, "The run's folder")->required()->option_text("RUN");
  add_workers_option(command, arguments->workers);
  command.add_option("--init", request.init, "A model that gives a new run its shape and weights")
      ->option_text("MODEL");
  add_number(command, "--max-restarts", arguments->max_restarts, {0, 1e6},
             "After a failure, go on from the last checkpoint so many times");
  const auto set_variation = [&request](const std::string& list) {
    request.variation = Json::parse(list).get<std::vector<std::string>>();
  };
  command
      .add_option_function<std::string>("--variation", set_variation,
                                        "For attend sweep: its file's settings, in JSON")
      ->group("");

  return [arguments] { return run_in_engine(*arguments); };
}

}  // namespace attend
