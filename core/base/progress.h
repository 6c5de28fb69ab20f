#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace attend {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
  void restart() { start_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// The time since the user's command began, also in the programs that it starts on this host, such
// as the engine and its workers. They find the mark in their environment. Without one it is 0.
void mark_start_of_command();
double seconds_since_start_of_command();

// "45s", "3m 20s", "2h 05m".
std::string format_duration(double seconds);

// Shows how far long work has come: a live line on a terminal, a plain one now and then in a log.
class Progress {
 public:
  explicit Progress(std::string label) : label_(std::move(label)) {}
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // `done` is shown as is ("1200 lines"). With the `fraction` done, the time left is shown too.
  void update(const std::string& done, std::optional<double> fraction = {});

 private:
  std::string label_;
  Stopwatch since_first_;
  Stopwatch since_shown_;
  Stopwatch since_logged_;
  std::optional<double> first_fraction_;  // not 0 in a resumed run
};

}  // namespace attend
