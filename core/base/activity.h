#pragma once

#include <cstdint>
#include <string>

// What this process is doing, for the watchdog and for messages about failures.
namespace attend::activity {

enum class Phase : int32_t {
  kStarting,
  kLoading,
  kTraining,
  kValidating,
  kSaving,
  kFinishing,
  // The last three are the phases of attend translate, whose "step" is a number of lines.
  kReadingText,
  kDecoding,
  kWritingText
};

struct State {
  int64_t step;
  Phase phase;
  bool waiting;    // for other ranks, or for the GPU
  uint64_t ticks;  // grows while work gets done

  // Whether the phase calls tick() all the time. The other phases may sit long in one call to the
  // file system.
  bool is_computing() const {
    return phase == Phase::kTraining || phase == Phase::kValidating || phase == Phase::kDecoding;
  }
  std::string describe() const;  // "at step 12, while validating"
};

State now();

void begin(Phase phase, int64_t step);
void tick();  // tells the watchdog that work is getting done

// Sets State::waiting for as long as this object lives.
class Waiting {
 public:
  Waiting();
  ~Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
};

}  // namespace attend::activity
