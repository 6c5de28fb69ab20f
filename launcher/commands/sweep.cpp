#include "launcher/commands/commands.h"
#include "launcher/engine_commands.h"

namespace attend {

Action define_sweep(CLI::App& command) {
  command.description(
      "Trains a list of variations and prints a table. The same command again resumes.");
  command.footer("Example:\n  attend sweep table3 --data data --out sweep");
  const auto arguments = std::make_shared<SweepArguments>();
  command
      .add_option("sweep", arguments->sweep, "A YAML file, or a shipped sweep: table3, multi30k")
      ->required();
  command.add_option("settings", arguments->overrides, "key=value, over what every variation says");
  command.add_option("--data", arguments->data, "A folder from attend prepare")
      ->required()
      ->option_text("DATA");
  command.add_option("--out", arguments->out, "Gets a run for each variation")
      ->required()
      ->option_text("DIR");
  add_workers_option(command, arguments->workers, "Ranks of each run");
  command.add_flag("--table", arguments->table_only,
                   "Train nothing, and print the table as it stands");
  command.add_flag("--json", arguments->json, "Print the table as JSON");
  command
      .add_option(
          "--arguments-of", arguments->index,
          "For job scripts: only print train's arguments for variation I, from 0, each before a "
          "NUL")
      ->check(between(0, 1e6))
      ->option_text("I");

  return [arguments] { return run_in_engine(*arguments); };
}

}  // namespace attend
