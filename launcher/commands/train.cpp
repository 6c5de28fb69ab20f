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
  command
      .add_option("--workers", arguments->workers,
                  "Ranks to start on this host; by default one a GPU, or one")
      ->check(between(1, 4096))
      ->option_text("N");
  command.add_option("--init", request.init, "A model that gives a new run its shape and weights")
      ->option_text("MODEL");
  command
      .add_option("--max-restarts", arguments->max_restarts,
                  "After a failure, go on from the last checkpoint so many times")
      ->check(between(0, 1e6))
      ->capture_default_str();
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
