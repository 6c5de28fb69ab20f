#include "launcher/commands/commands.h"
#include "launcher/engine_commands.h"

namespace attend {

Action define_bench(CLI::App& command) {
  command.description("Times real steps, and shows where the time goes. Writes nothing.");
  command.footer("Example:\n  attend bench base --workers 2 train.batch_tokens=3500");
  const auto arguments = std::make_shared<BenchArguments>();
  command
      .add_option("config", arguments->config,
                  "A YAML file, or a shipped config such as tiny, base or big")
      ->required();
  command.add_option("settings", arguments->overrides, "key=value, over what the config says");
  CLI::Option* const data =
      command
          .add_option("--data", arguments->data, "By default, random sentences of WMT14's lengths")
          ->option_text("DATA");
  add_number(command, "--vocab-size", arguments->vocabulary_size, {2, kLargestVocabulary},
             "Of the random sentences")
      ->excludes(data);
  add_workers_option(command, arguments->workers);
  add_count(command, "--warm-up", arguments->warm_up, {0, 1e6},
            "Steps left out: 1 on a CPU, 10 on a GPU");
  add_count(command, "--steps", arguments->steps, {1, 1e6}, "Steps timed: 5 on a CPU, 50 on a GPU");
  command.add_flag("--json", arguments->json, "Print JSON");

  return [arguments] { return run_in_engine(*arguments); };
}

}  // namespace attend
