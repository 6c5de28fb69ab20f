#pragma once

#include <fmt/format.h>
#include <fmt/std.h>

#include <filesystem>
#include <string_view>
#include <utility>

// Messages go to standard error; results, which never pass through here, to standard output.
namespace attend::log {

enum class Level { kInfo, kWarning, kUrgent, kError };

void write(Level level, std::string_view message);

// Also appends every later message, with its time, to `file`.
void copy_to(const std::filesystem::path& file);

// Ranks other than the first call this, so that what all of them know is said once.
void mute_below(Level level);

// If standard error is a terminal, shows `line` below the messages until the next call. An empty
// `line` removes the status line. Returns whether standard error is a terminal.
bool show_status_line(std::string_view line);

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warn(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

// A warning that is also shown on the second rank, where ordinary warnings are muted.
template <class... Args>
void urgent(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kUrgent, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kError, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace attend::log
