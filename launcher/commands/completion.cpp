#include <fmt/ranges.h>

#include <map>
#include <ranges>

#include "core/base/errors.h"
#include "core/config/config_file.h"
#include "core/config/settings.h"
#include "launcher/commands/commands.h"

namespace attend {
namespace {

// Where no word fits, the shell completes a file name.
constexpr std::string_view kCompletionScript =
    R"(# Completion for attend, in bash, or in zsh after bashcompinit.
_attend() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{commands} --help --version'
  elif [[ $word == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{options}    esac
  elif [[ ${{COMP_WORDS[1]}} =~ ^(train|bench|doctor|sweep)$ ]]; then
    [[ $word != *.* ]] || words='{settings}'
    [[ $COMP_CWORD != 2 || ${{COMP_WORDS[1]}} == sweep ]] || words='{configs}'
  fi
  COMPREPLY=($(compgen -W "$words" -- "$word"))
  [[ ${{COMPREPLY[0]-}} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}}
complete -o default -F _attend attend
)";

int print_completion(const CLI::App& app) {
  std::map<std::string, std::vector<std::string>> commands;  // with their options
  for (const CLI::App* command : app.get_subcommands({})) {
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames()) {
        commands[command->get_name()].push_back("--" + name);
      }
    }
  }
  std::string options;
  for (const auto& [command, names] : commands) {
    options += fmt::format("      {}) words='{}' ;;\n", command, fmt::join(names, " "));
  }
  Config config;
  std::vector<std::string> settings;
  for (const Setting& setting : settings_of(config)) {
    settings.push_back(fmt::format("{}=", setting.key));
  }
  fmt::print(kCompletionScript, fmt::arg("commands", fmt::join(std::views::keys(commands), " ")),
             fmt::arg("options", options), fmt::arg("settings", fmt::join(settings, " ")),
             fmt::arg("configs", fmt::join(std::views::keys(shipped_configs()), " ")));
  return kDone;
}

}  // namespace

Action define_completion(CLI::App& command) {
  command.description("Prints a script that completes attend's words in a shell.");
  command.footer("Example:\n  source <(attend completion)");
  return [&command] { return print_completion(*command.get_parent()); };
}

}  // namespace attend
