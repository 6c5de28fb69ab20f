#pragma once

#include <optional>

#include "comm/world.h"
#include "core/base/progress.h"
#include "core/device/host_copy.h"
#include "data/batch_plan.h"
#include "report/event_file.h"
#include "train/gemm_rate.h"
#include "train/run/run_folder.h"
#include "train/schedule.h"
#include "train/validation.h"

namespace attend {

// Turns results into log lines and metrics. On a GPU it reads each update's result only once the
// next is queued, so that the GPU never waits for the host.
class MetricsLog {
 public:
  MetricsLog(World& world, const Config& config, const RunFolder& run, int64_t corpus_pairs);

  // Both before the first update, and the first on rank 0 only.
  void start_after(int64_t step);
  void compare_with(GemmRate rate) { gemm_rate_ = std::move(rate); }

  // `result` is Replica::update's. Throws a JointError if training has diverged for good.
  void add_update(RunPoint point, TokenCounts tokens, const at::Tensor& result);
  void add_validation(int64_t step, const ValidationResult& result);

  // Whether the last update that was read was skipped.
  bool is_skipping() const { return skipped_in_a_row_ > 0; }

  // Reads what is outstanding, and runs `work` with the clock of tokens_per_second stopped.
  void pause_for(const std::function<void()>& work);

 private:
  struct Update {
    RunPoint point;
    TokenCounts tokens;
    at::Device device;
    HostCopy result;
  };
  // Since the last report.
  struct Totals {
    double loss = 0;
    double nll = 0;
    int64_t counted_tokens = 0;  // of the updates that were not skipped
    TokenCounts tokens;
    double seconds = 0;
  };

  void read_pending();
  void record(const nlohmann::ordered_json& line, const std::string& group);
  void report(const Update& update, double grad_norm);

  World& world_;
  const Config& config_;
  const RunFolder& run_;
  int64_t corpus_pairs_;
  std::optional<GemmRate> gemm_rate_;
  std::optional<EventFile> events_;
  int64_t resumed_after_ = 0;  // until a report has said so
  std::optional<Update> pending_;
  Totals totals_;
  int64_t skipped_in_a_row_ = 0;
  Stopwatch clock_;
  Progress progress_{"Training"};
};

}  // namespace attend
