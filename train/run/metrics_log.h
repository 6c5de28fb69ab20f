#pragma once

#include <c10/core/Device.h>

#include <optional>

#include "core/base/progress.h"
#include "data/stream/batch_plan.h"
#include "report/event_file.h"
#include "train/run/job.h"
#include "train/step_result.h"
#include "train/stopping.h"
#include "train/validation/validation.h"

namespace attend {

// Writes results as log lines, to metrics.jsonl and for TensorBoard. It decides nothing, and only
// rank 0 has one.
class MetricsLog {
 public:
  // For a run that goes on after `step`. `length` may change while the log lives.
  MetricsLog(const Job& job, const RunLength& length, int64_t step, at::Device device);

  // Adds a step to the totals, and reports them every train.log_every steps. A step's time counts
  // from the last call of add_step() or restart_clock().
  void add_step(const RunPoint& point, TokenCounts tokens, const StepResult& result);
  void restart_clock() { clock_.restart(); }
  void add_validation(int64_t step, const ValidationResult& result, bool is_new_best);

  // The losses summed since the last report. A checkpoint holds them, so that a resume changes no
  // report.
  const UnreportedSums& unreported() const { return totals_.losses; }
  void restore_unreported(const UnreportedSums& unreported) { totals_.losses = unreported; }

 private:
  // Since the last report.
  struct Totals {
    UnreportedSums losses;
    TokenCounts tokens;  // of the steps that this process has timed
    double seconds = 0;
  };
  void report(const RunPoint& point, TokenCounts tokens, const StepResult& last);
  void write(const nlohmann::ordered_json& line, const std::string& group);

  const Config& config_;
  const RunFolder& run_;
  const RunLength& length_;
  at::Device device_;
  EventFile events_;
  int64_t resumed_after_;  // the step that the run resumed after; 0 once that is reported
  Totals totals_;
  Stopwatch clock_;
  // For the estimate of the time left: the fraction of the run that was done after this process's
  // first step, and the time since then, validations and saves included.
  std::optional<double> first_fraction_;
  Stopwatch since_first_step_;
  Progress progress_{"Training"};
};

}  // namespace attend
