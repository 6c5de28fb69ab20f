#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "core/base/progress.h"

// Where a thread's time goes, by the host's clock. Names must be literals.
namespace attend::timing {

// The time spent under each name.
using Seconds = std::map<std::string_view, double>;

// Charges each moment to one name: that of the innermost Scope.
class Profile {
 public:
  explicit Profile(bool is_open) : is_open_(is_open) {}

  // Starts measuring: a closed profile records nothing. `settle` runs before each reading of the
  // clock, to wait for a GPU.
  void open(std::function<void()> settle = {});
  // Returns the times that were charged since the last take(), and resets them.
  Seconds take();

  std::string_view current() const { return current_; }
  void switch_to(std::string_view name);

 private:
  bool is_open_;
  std::function<void()> settle_;
  std::string_view current_;
  Stopwatch since_switch_;
  Seconds seconds_;
};

Profile& phases();  // this thread's profile of a step's phases, which is always open
Profile& ops();     // this thread's profile of ops, which only attend bench opens

inline constexpr std::string_view kWaitingForData = "waiting for data";
inline constexpr std::string_view kWaitingForRanks = "waiting for ranks";

// Charges the time for which it lives to `name`, less that of any Scope inside it.
class Scope {
 public:
  Scope(Profile& profile, std::string_view name) : profile_(profile), outer_(profile.current()) {
    profile.switch_to(name);
  }
  ~Scope() { profile_.switch_to(outer_); }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  Profile& profile_;
  std::string_view outer_;
};

}  // namespace attend::timing
