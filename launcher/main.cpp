#include <exception>
#include <iostream>
#include <map>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "launcher/commands/commands.h"
#include "launcher/engine_commands.h"
#include "launcher/installation.h"
#include "launcher/mpi_program.h"

namespace attend {
namespace {

constexpr std::pair<const char*, Action (*)(CLI::App&)> kCommands[] = {
    {"fetch", define_fetch},     {"filter", define_filter},         {"align", define_align},
    {"prepare", define_prepare}, {"train", define_train},           {"distil", define_distil},
    {"average", define_average}, {"translate", define_translate},   {"score", define_score},
    {"inspect", define_inspect}, {"doctor", define_doctor},         {"bench", define_bench},
    {"sweep", define_sweep},     {"report", define_report},         {"export", define_export},
    {"import", define_import},   {"completion", define_completion},
};

// CLI11 would take the next option for a value that was left out.
std::string check_is_a_value(const std::string& text) {
  return text.starts_with("--") ? "a value is missing before " + text : "";
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Trains the Transformer for translation.", "attend");
  app.set_version_flag("--version", ATTEND_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->enable_footer_formatting(false);
  app.footer("Example:\n  attend train --help");

  std::map<const CLI::App*, Action> actions;
  for (const auto& [name, define] : kCommands) {
    CLI::App* const command = app.add_subcommand(name);
    actions[command] = define(*command);
    for (CLI::Option* option : command->get_options()) {
      if (option->nonpositional()) option->check(check_is_a_value);
    }
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion&) {
    return run_in_engine(VersionRequest{});
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw InputError("{}. See attend {}--help", error.what(),
                     chosen.empty() ? "" : chosen.front()->get_name() + " ");
  }
  if (!app.get_subcommands().empty()) return actions.at(app.get_subcommands().front())();
  std::cerr << app.help();
  return kBadInput;
}

}  // namespace
}  // namespace attend

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only logging can throw
  try {
    attend::use_bundled_libraries();
    if (argc > 1 && argv[1] == attend::kMpiProgramFlag)
      return attend::run_mpi_program({argv + 2, argv + argc});
    return attend::parse_and_run(argc, argv);
  } catch (const std::exception& error) {
    attend::log::error("{}", attend::message_of(error));
    return attend::exit_status_of(error);
  }
}
