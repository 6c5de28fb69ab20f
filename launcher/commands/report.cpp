#include "launcher/commands/commands.h"
#include "launcher/engine_commands.h"

namespace attend {

Action define_report(CLI::App& command) {
  command.description("Writes one HTML page with the curves, translations and attention of runs.");
  command.footer(
      "Example:\n  attend report run-a run-b --sentence 'A dog runs.' --out report.html");
  const auto arguments = std::make_shared<ReportArguments>();
  command.add_option("runs", arguments->runs, "Their curves are overlaid")->required();
  command
      .add_option("--sentence", arguments->sentences,
                  "Translate this too; may be repeated. The first gets the attention maps")
      ->option_text("TEXT")
      ->allow_extra_args(false);
  command.add_option("--out", arguments->out, "By default report.html")->option_text("FILE");

  return [arguments] { return run_in_engine(*arguments); };
}

}  // namespace attend
