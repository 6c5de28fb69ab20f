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
  command.add_option("--vocab-size", arguments->vocabulary_size, "Of the random sentences")
      ->check(between(2, kLargestVocabulary))
      ->capture_default_str()
      ->excludes(data);
  command
      .add_option("--workers", arguments->workers,
                  "Ranks to start on this host; by default one a GPU, or one")
      ->check(between(1, 4096))
      ->option_text("N");
  command.add_option("--warm-up", arguments->warm_up, "Steps left out: 1 on a CPU, 10 on a GPU")
      ->check(between(0, 1e6))
      ->option_text("N");
  command.add_option("--steps", arguments->steps, "Steps timed: 5 on a CPU, 50 on a GPU")
      ->check(between(1, 1e6))
      ->option_text("N");
  command.add_flag("--json", arguments->json, "Print JSON");

  return [arguments] { return run_in_engine(*arguments); };
}

}  // namespace attend
