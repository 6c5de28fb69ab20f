#include "core/base/progress.h"

#include <cstdlib>

#include "core/base/activity.h"
#include "core/base/log.h"

namespace attend {

static constexpr const char* kStartVariable = "ATTEND_COMMAND_START";

static double host_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void mark_start_of_command() {
  setenv(kStartVariable, std::to_string(host_seconds()).c_str(), /*replace=*/1);
}

double seconds_since_start_of_command() {
  const char* start = std::getenv(kStartVariable);
  return start != nullptr ? host_seconds() - std::strtod(start, nullptr) : 0;
}

std::string format_duration(double seconds) {
  const auto whole = static_cast<int64_t>(seconds);
  if (whole < 60) return fmt::format("{}s", whole);
  if (whole < 3600) return fmt::format("{}m {:02}s", whole / 60, whole % 60);
  return fmt::format("{}h {:02}m", whole / 3600, whole / 60 % 60);
}

Progress::~Progress() {
  log::show_status_line("");
}

void Progress::update(const std::string& done, std::optional<double> fraction) {
  constexpr double kSecondsBetweenRedraws = 0.2;
  constexpr double kSecondsBetweenLogLines = 60;
  activity::tick();
  if (fraction && !first_fraction_) {
    first_fraction_ = fraction;
    since_first_.restart();
  }
  if (since_shown_.seconds() < kSecondsBetweenRedraws) return;
  since_shown_.restart();

  std::string line = fmt::format("{}: {}", label_, done);
  if (fraction && *fraction > *first_fraction_) {
    const double left = since_first_.seconds() * (1 - *fraction) / (*fraction - *first_fraction_);
    line += fmt::format(", {:.0f}%, {} left", 100 * *fraction, format_duration(left));
  }
  if (!log::show_status_line(line) && since_logged_.seconds() >= kSecondsBetweenLogLines) {
    since_logged_.restart();
    log::info("{}", line);
  }
}

}  // namespace attend
