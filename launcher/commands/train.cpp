#include "core/base/json_file.h"
#include "launcher/commands/run_arguments.h"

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
  add_run_options(command, *arguments);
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
