#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <functional>

// One file a command. Each function gives its command its options, and returns what to run once
// those are parsed.
namespace attend {

using Action = std::function<int()>;  // returns the exit status

Action define_fetch(CLI::App& command);
Action define_prepare(CLI::App& command);
Action define_train(CLI::App& command);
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

// CLI::Range would let "nan" through.
inline std::function<std::string(const std::string&)> between(double low, double high) {
  return [=](const std::string& text) {
    double value = 0;
    const bool in_range = CLI::detail::lexical_cast(text, value) && value >= low && value <= high;
    return in_range ? "" : fmt::format("'{}' is not a number from {} to {}", text, low, high);
  };
}

}  // namespace attend
