#include "launcher/command_line.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/errors.h"

namespace attend {

Argument& Argument::required() {
  option_->required();
  return *this;
}

Argument& Argument::range(double low, double high) {
  option_->check([=](const std::string& text) {
    double value = 0;
    const bool in_range = CLI::detail::lexical_cast(text, value) && value >= low && value <= high;
    return in_range ? "" : fmt::format("'{}' is not a number from {} to {}", text, low, high);
  });
  return *this;
}

Argument& Argument::one_of(const std::vector<std::string>& choices) {
  option_->check([=](const std::string& text) {
    const bool is_known = std::ranges::find(choices, text) != choices.end();
    return is_known ? "" : fmt::format("'{}' is not one of {}", text, fmt::join(choices, ", "));
  });
  return *this;
}

Argument& Argument::excludes(const Argument& other) {
  option_->excludes(other.option_);
  return *this;
}

Argument& Argument::needs(const Argument& other) {
  option_->needs(other.option_);
  return *this;
}

Argument& Argument::shown_as(const std::string& placeholder) {
  option_->option_text(placeholder);
  return *this;
}

template <class T>
Argument Command::add(const std::string& name, T& value, const std::string& help) {
  if constexpr (std::is_same_v<T, bool>) {
    return Argument(app_->add_flag(name, value, help));
  } else {
    CLI::Option* option = app_->add_option(name, value, help);
    if constexpr (std::is_arithmetic_v<T>) option->capture_default_str();
    if (name.starts_with("--")) {
      // A list of lists takes all the values up to the next option, each time that it is given.
      option->allow_extra_args(std::is_same_v<T, std::vector<std::vector<std::string>>>);
      // CLI11 would take the next option for a value that was left out.
      option->check([](const std::string& text) {
        return text.starts_with("--") ? "a value is missing before " + text : "";
      });
    }
    return Argument(option);
  }
}

using Text = std::string;
template Argument Command::add(const Text&, bool&, const Text&);
template Argument Command::add(const Text&, int64_t&, const Text&);
template Argument Command::add(const Text&, double&, const Text&);
template Argument Command::add(const Text&, Text&, const Text&);
template Argument Command::add(const Text&, std::optional<int64_t>&, const Text&);
template Argument Command::add(const Text&, std::vector<Text>&, const Text&);
template Argument Command::add(const Text&, std::vector<std::vector<Text>>&, const Text&);
template Argument Command::add(const Text&, std::optional<double>&, const Text&);

void Command::on_run(std::function<int()> action) {
  app_->callback([chosen = chosen_, action = std::move(action)] { *chosen = action; });
}

CommandLine::CommandLine(const std::function<std::string()>& version)
    : app_(std::make_unique<CLI::App>("Trains the Transformer for translation.", "attend")) {
  app_->set_version_flag("--version", version);
  app_->require_subcommand(0, 1);
  app_->get_formatter()->enable_footer_formatting(false);
  app_->footer("Example:\n  attend train --help");
}

CommandLine::~CommandLine() = default;

Command CommandLine::add_command(const std::string& name, const std::string& summary,
                                 const std::string& example) {
  return Command(app_->add_subcommand(name, summary)->footer("Example:\n  " + example), &chosen_);
}

std::map<std::string, std::vector<std::string>> CommandLine::options_by_command() const {
  std::map<std::string, std::vector<std::string>> options;
  for (const CLI::App* command : std::as_const(*app_).get_subcommands({})) {
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames()) {
        options[command->get_name()].push_back("--" + name);
      }
    }
  }
  return options;
}

int CommandLine::run(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    return app_->exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const auto chosen = app_->get_subcommands();
    throw InputError("{}. See attend {}--help", error.what(),
                     chosen.empty() ? "" : chosen.front()->get_name() + " ");
  }
  if (chosen_) return chosen_();
  std::cerr << app_->help();
  return kBadInput;
}

}  // namespace attend
