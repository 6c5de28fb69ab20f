#include "core/base/activity.h"

#include <fmt/format.h>

#include <array>
#include <atomic>

namespace attend::activity {
namespace {

std::atomic<int64_t> current_step = 0;
std::atomic<Phase> current_phase = Phase::kStarting;
std::atomic<int> waits = 0;
std::atomic<uint64_t> tick_count = 0;

}  // namespace

std::string State::describe() const {
  constexpr std::array kDoing{"starting",  "loading", "training", "validating", "saving",
                              "finishing", "reading", "decoding", "writing"};
  return fmt::format("{} {}, while {}", phase < Phase::kReadingText ? "at step" : "after line",
                     step, kDoing.at(static_cast<size_t>(phase)));
}

State now() {
  return {current_step, current_phase, waits > 0, tick_count};
}

void begin(Phase phase, int64_t step) {
  tick();
  current_step = step;
  current_phase = phase;
}

void tick() {
  tick_count.fetch_add(1, std::memory_order_relaxed);
}

Waiting::Waiting() {
  tick();
  ++waits;
}

Waiting::~Waiting() {
  tick();
  --waits;
}

}  // namespace attend::activity
