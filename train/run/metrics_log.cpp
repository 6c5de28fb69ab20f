#include "train/run/metrics_log.h"

#include <cmath>

#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/base/timing.h"
#include "core/device/memory.h"
#include "train/schedule.h"

namespace attend {

MetricsLog::MetricsLog(const Job& job, const RunLength& length, int64_t step, at::Device device)
    : config_(job.config),
      run_(job.run),
      length_(length),
      device_(device),
      events_(run_.path() / "tensorboard", step + 1),
      resumed_after_(step) {}

void MetricsLog::add_step(const RunPoint& point, TokenCounts tokens, const StepResult& result) {
  totals_.seconds += std::exchange(clock_, {}).seconds();
  totals_.tokens = totals_.tokens + tokens;
  UnreportedSums& losses = totals_.losses;
  if (losses.sums.size() != result.sums.size()) losses = {std::vector(result.sums.size(), 0.0)};
  if (result.has_overflowed()) {
    log::info(
        "step {}: the gradient overflows fp16, so all ranks skip this step, and lower the loss "
        "scale to {:g}",
        point.step, *result.loss_scale);
  }
  if (result.was_skipped() && !result.has_overflowed()) {
    log::warn("step {}: the gradient is not finite, so all ranks skip this step", point.step);
  } else {
    for (size_t i = 0; i < result.sums.size(); ++i) losses.sums[i] += result.sums[i].value;
    losses.target_tokens += tokens.target;
  }
  if (!first_fraction_) {
    first_fraction_ = length_.fraction_done(point);
    since_first_step_.restart();
  }
  if (is_time_to_report(config_, point)) report(point, tokens, result);
  progress_.update(fmt::format("step {}", point.step), length_.fraction_done(point));
}

void MetricsLog::report(const RunPoint& point, TokenCounts tokens, const StepResult& last) {
  const Totals totals = std::exchange(totals_, {});
  timing::Seconds phases = timing::phases().take();
  const double epoch = length_.epochs_done(point);
  const double lr = last.learning_rate;
  const double speed = totals.tokens.target / totals.seconds;
  const double data_wait = phases[timing::kWaitingForData] / totals.seconds;
  const double rank_wait = phases[timing::kWaitingForRanks] / totals.seconds;

  Json line{{"kind", "train"}, {"step", point.step}, {"epoch", epoch}};
  std::string losses;
  for (size_t i = 0; i < last.sums.size(); ++i) {
    const double mean = totals.losses.sums[i] / totals.losses.target_tokens;
    line[last.sums[i].name] = mean;
    losses += fmt::format("{} {:.3f} | ", last.sums[i].name, mean);
  }
  log::info("step {} | epoch {:.2f} | {}lr {:.2e} | grad {:.2f} | {:.0f} tokens/s", point.step,
            epoch, losses, lr, last.gradient_norm, speed);
  if (constexpr double kWorthALine = 0.2; data_wait + rank_wait >= kWorthALine) {
    log::info("  rank 0 waited {:.0f}% of that time for data, and {:.0f}% for the other ranks",
              100 * data_wait, 100 * rank_wait);
  }

  line.update({{"lr", lr},
               {"grad_norm", last.gradient_norm},
               {"source_tokens", tokens.source},
               {"target_tokens", tokens.target},
               {"tokens_per_second", speed},
               {"data_wait_share", data_wait},
               {"rank_wait_share", rank_wait},
               {"peak_memory_bytes", peak_memory_bytes(device_)}});
  if (last.loss_scale) line["loss_scale"] = *last.loss_scale;
  if (const double done = length_.fraction_done(point); done > first_fraction_) {
    line["seconds_left"] =
        since_first_step_.seconds() * (1 - done) / (done - first_fraction_.value_or(0));
  }
  if (resumed_after_ > 0) line["resumed_after"] = std::exchange(resumed_after_, 0);
  write(line, "train");
  if (!is_finished(config_.stopping, point)) run_.write_status(RunState::kRunning, point.step);
}

void MetricsLog::write(const Json& line, const std::string& group) {
  run_.append_metrics(line);
  std::map<std::string, double> scalars;
  for (const auto& [name, value] : line.items()) {
    if (value.is_number() && name != "step") scalars[group + "/" + name] = value;
  }
  events_.add(line["step"], scalars);
}

void MetricsLog::add_validation(int64_t step, const ValidationResult& result, bool is_new_best) {
  const auto& [set, nll, bleu, chrf, tokenizer] = result;
  const double perplexity = std::exp(nll);
  std::string line =
      fmt::format("step {} | {} | nll {:.3f} | perplexity {:.2f}", step, set, nll, perplexity);
  if (bleu) line += fmt::format(" | BLEU {:.2f}", *bleu);
  if (tokenizer) line += fmt::format(" ({})", name_of(*tokenizer));
  if (chrf) line += fmt::format(" | chrF {:.2f}", *chrf);
  if (is_new_best) line += fmt::format(" | new best {}", name_of(config_.validation.best_by));
  log::info("{}", line);
  write({{"kind", "valid"},
         {"step", step},
         {"set", set},
         {"nll", nll},
         {"perplexity", perplexity},
         {"bleu", bleu ? Json(*bleu) : Json()},
         {"chrf", chrf ? Json(*chrf) : Json()},
         {"tokenize", tokenizer ? Json(name_of(*tokenizer)) : Json()},
         {"new_best", is_new_best}},
        set);
}

}  // namespace attend
