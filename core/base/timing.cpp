#include "core/base/timing.h"

#include <utility>

namespace attend::timing {

void Ledger::open(std::function<void()> settle) {
  is_open_ = true;
  settle_ = std::move(settle);
}

Seconds Ledger::take() {
  return std::exchange(seconds_, {});
}

void Ledger::switch_to(std::string_view name) {
  if (!is_open_) return;
  if (settle_ && std::uncaught_exceptions() == 0) settle_();
  const double seconds = std::exchange(since_switch_, {}).seconds();
  if (!current_.empty()) seconds_[current_] += seconds;
  current_ = name;
}

Ledger& phases() {
  thread_local Ledger ledger(/*is_open=*/true);
  return ledger;
}

Ledger& ops() {
  thread_local Ledger ledger(/*is_open=*/false);
  return ledger;
}

}  // namespace attend::timing
