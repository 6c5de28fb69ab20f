#include "train/run/metrics_log.h"

#include <cmath>

#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/base/timing.h"
#include "train/hardware.h"

namespace attend {

MetricsLog::MetricsLog(World& world, const Config& config, const RunFolder& run,
                       int64_t corpus_pairs)
    : world_(world), config_(config), run_(run), corpus_pairs_(corpus_pairs) {}

void MetricsLog::start_after(int64_t step) {
  events_.emplace(run_.path() / "tensorboard", step + 1);
  resumed_after_ = step;
}

void MetricsLog::record(const Json& line, const std::string& group) {
  run_.append_metrics(line);
  std::map<std::string, double> scalars;
  for (const auto& [name, value] : line.items()) {
    if (value.is_number() && name != "step") scalars[group + "/" + name] = value;
  }
  events_->add(line["step"], scalars);
}

void MetricsLog::add_update(RunPoint point, TokenCounts tokens, const at::Tensor& result) {
  Update update{point, tokens, result.device(), HostCopy(result)};
  read_pending();
  pending_ = std::move(update);
  if (result.is_cpu()) read_pending();
}

void MetricsLog::pause_for(const std::function<void()>& work) {
  read_pending();
  work();
  clock_.restart();
}

void MetricsLog::read_pending() {
  constexpr int64_t kMostSkipsInARow = 20;
  if (!pending_) return;
  const Update update = *std::exchange(pending_, {});
  const auto* result = update.result.get().const_data_ptr<double>();
  const double grad_norm = result[2];
  totals_.seconds += std::exchange(clock_, {}).seconds();
  totals_.tokens = totals_.tokens + update.tokens;
  if (std::isfinite(grad_norm)) {
    totals_.loss += result[0];
    totals_.nll += result[1];
    totals_.counted_tokens += update.tokens.target;
    skipped_in_a_row_ = 0;
  } else {
    log::warn("step {}: the gradient is not finite, so all ranks skip this update",
              update.point.step);
    ++skipped_in_a_row_;
  }

  if (is_time_to_report(config_.train, update.point)) report(update, grad_norm);
  progress_.update(fmt::format("step {}", update.point.step),
                   fraction_done(config_.train, update.point, corpus_pairs_));
  if (skipped_in_a_row_ == kMostSkipsInARow) {
    throw JointError(kFailed,
                     fmt::format("training has diverged: the {} updates up to step {} were not "
                                 "finite. Lower the learning rate or lengthen the warm-up",
                                 kMostSkipsInARow, update.point.step));
  }
}

void MetricsLog::report(const Update& update, double grad_norm) {
  const Totals totals = std::exchange(totals_, {});
  timing::Seconds phases = timing::phases().take();
  if (!world_.is_first()) return;
  const auto [step, position, stale] = update.point;
  const double epoch = position.epoch + static_cast<double>(position.pair) / corpus_pairs_;
  const double loss = totals.loss / totals.counted_tokens;
  const double nll = totals.nll / totals.counted_tokens;
  const double lr = learning_rate(config_, step);
  const double speed = totals.tokens.target / totals.seconds;
  const double product_share = gemm_rate_->seconds(totals.tokens) / world_.size() / totals.seconds;
  const double data_wait = phases[timing::kWaitingForData] / totals.seconds;
  const double rank_wait = phases[timing::kWaitingForRanks] / totals.seconds;
  log::info(
      "step {} | epoch {:.2f} | loss {:.3f} | nll {:.3f} | lr {:.2e} | grad {:.2f} | {:.0f} "
      "tokens/s, {:.0f}% of the product rate | waits: data {:.0f}%, ranks {:.0f}%",
      step, epoch, loss, nll, lr, grad_norm, speed, 100 * product_share, 100 * data_wait,
      100 * rank_wait);
  Json line{{"kind", "train"},
            {"step", step},
            {"epoch", epoch},
            {"loss", loss},
            {"nll", nll},
            {"lr", lr},
            {"grad_norm", grad_norm},
            {"source_tokens", update.tokens.source},
            {"target_tokens", update.tokens.target},
            {"tokens_per_second", speed},
            {"product_share", product_share},
            {"data_wait_share", data_wait},
            {"rank_wait_share", rank_wait},
            {"peak_memory_bytes", peak_memory_bytes(update.device)}};
  if (resumed_after_ > 0) line["resumed_after"] = std::exchange(resumed_after_, 0);
  record(line, "train");
  if (!is_finished(config_.train, update.point)) run_.write_status(RunState::kRunning, step);
}

void MetricsLog::add_validation(int64_t step, const ValidationResult& result) {
  if (!world_.is_first()) return;
  const double perplexity = std::exp(result.nll);
  log::info("step {} | {} | nll {:.3f} | perplexity {:.2f}{}", step, result.set, result.nll,
            perplexity, result.bleu ? fmt::format(" | BLEU {:.2f}", *result.bleu) : "");
  record({{"kind", "valid"},
          {"step", step},
          {"set", result.set},
          {"nll", result.nll},
          {"perplexity", perplexity},
          {"bleu", result.bleu ? Json(*result.bleu) : Json()}},
         result.set);
}

}  // namespace attend
