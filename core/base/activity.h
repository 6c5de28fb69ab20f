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
  // translate's, whose "step" is a number of lines
  kReadingText,
  kDecoding,
  kWritingText
};

struct State {
  int64_t step;
  Phase phase;
  bool waiting;    // for other ranks, or for the GPU
  uint64_t ticks;  // grows while work gets done

  // These phases tick all the time. The others may sit long in one call to the file system.
  bool is_computing() const {
    return phase == Phase::kTraining || phase == Phase::kValidating || phase == Phase::kDecoding;
  }
  std::string describe() const;  // "at step 12, while validating"
};

State now();

void begin(Phase phase, int64_t step);
void tick();

// Marks a wait for as long as it lives.
class Waiting {
 public:
  Waiting();
  ~Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
};

}  // namespace attend::activity
