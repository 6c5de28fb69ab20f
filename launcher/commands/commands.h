#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <array>
#include <functional>
#include <map>
#include <optional>

#include "core/base/guard.h"
#include "data/text/sentence_reader.h"

// One file a command. Each function gives its command its options, and returns what to run once
// those are parsed.
namespace attend {

using Action = std::function<int()>;  // returns the exit status

Action define_fetch(CLI::App& command);
Action define_filter(CLI::App& command);
Action define_align(CLI::App& command);
Action define_prepare(CLI::App& command);
Action define_train(CLI::App& command);
Action define_distil(CLI::App& command);
Action define_average(CLI::App& command);
Action define_translate(CLI::App& command);
Action define_score(CLI::App& command);
Action define_inspect(CLI::App& command);
Action define_doctor(CLI::App& command);
Action define_bench(CLI::App& command);
Action define_sweep(CLI::App& command);
Action define_report(CLI::App& command);
Action define_export(CLI::App& command);
Action define_import(CLI::App& command);
Action define_completion(CLI::App& command);

// Returns a check for CLI11 that a value is a number from `low` to `high`. CLI::Range would let
// "nan" through.
inline std::function<std::string(const std::string&)> between(double low, double high) {
  return [=](const std::string& text) {
    double value = 0;
    const bool in_range = CLI::detail::lexical_cast(text, value) && value >= low && value <= high;
    return in_range ? "" : fmt::format("'{}' is not a number from {} to {}", text, low, high);
  };
}

struct Bounds {
  double low;
  double high;
};

// An option whose value is a whole number. --help shows it as "--name N".
template <class Field>
CLI::Option* add_count(CLI::App& command, const std::string& name, Field& field, Bounds bounds,
                       const std::string& help) {
  return command.add_option(name, field, help)
      ->check(between(bounds.low, bounds.high))
      ->option_text("N");
}

// An option whose value is a number. --help shows its default, the present value of `field`.
template <class Field>
CLI::Option* add_number(CLI::App& command, const std::string& name, Field& field, Bounds bounds,
                        const std::string& help) {
  return command.add_option(name, field, help)
      ->check(between(bounds.low, bounds.high))
      ->capture_default_str();
}

inline void add_workers_option(
    CLI::App& command, std::optional<int64_t>& workers,
    const std::string& help =
        "Ranks to start on this host; by default one a GPU, or train.cpu_workers") {
  add_count(command, "--workers", workers, {1, 4096}, help);
}

// An option whose value is one of some words, each of which stands for a value of `field`.
template <class Field, class Value = Field>
CLI::Option* add_choice(CLI::App& command, const std::string& name, Field& field,
                        const std::map<std::string, Value>& words, const std::string& help) {
  const auto set = [&field, words](const std::string& word) { field = words.at(word); };
  return command.add_option_function<std::string>(name, set, help)
      ->check(CLI::IsMember(words))
      ->option_text("KIND");
}

struct FlagText {
  std::string name;
  std::string help;
};

// Two flags that exclude each other. Without either, `field` stays empty.
inline std::array<CLI::Option*, 2> add_switch(CLI::App& command, std::optional<bool>& field,
                                              const FlagText& on, const FlagText& off) {
  CLI::Option* const first =
      command.add_flag_callback(on.name, [&field] { field = true; }, on.help);
  return {
      first,
      command.add_flag_callback(off.name, [&field] { field = false; }, off.help)->excludes(first)};
}

inline void add_force_flag(CLI::App& command, Guard& guard, const std::string& help) {
  command.add_flag("--force", guard.is_forced, help);
}

inline void add_plain_text_flag(CLI::App& command, TextForm& form) {
  command.add_flag_callback(
      "--plain-text", [&form] { form = TextForm::kPlain; },
      "Take each line as text, though it looks like JSON, markup or a table");
}

}  // namespace attend
