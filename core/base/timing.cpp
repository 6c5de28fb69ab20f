#include "core/base/timing.h"

#include <utility>

namespace attend::timing {

void Profile::open(std::function<void()> settle) {
  is_open_ = true;
  settle_ = std::move(settle);
}

Seconds Profile::take() {
  return std::exchange(seconds_, {});
}

void Profile::switch_to(std::string_view name) {
  if (!is_open_) return;
  if (settle_ && std::uncaught_exceptions() == 0) settle_();
  const double seconds = std::exchange(since_switch_, {}).seconds();
  if (!current_.empty()) seconds_[current_] += seconds;
  current_ = name;
}

Profile& phases() {
  thread_local Profile profile(/*is_open=*/true);
  return profile;
}

Profile& ops() {
  thread_local Profile profile(/*is_open=*/false);
  return profile;
}

}  // namespace attend::timing
