#include "train/run/resume_changes.h"

#include <cmath>

#include "core/base/log.h"
#include "train/optim/learning_rate.h"
#include "train/stopping.h"

namespace attend {
namespace {

void log_changed_settings(const Config& before, const Config& now) {
  std::string lines;
  for (const auto& [key, old, fresh] : changes_between(before, now)) {
    lines += fmt::format("\n  {}: {} -> {}", key, old, fresh);
  }
  if (!lines.empty()) log::info("Settings that differ from the checkpoint's:{}", lines);
}

void warn_if_regrouped(const Config& config, const Manifest& checkpoint) {
  if (config.data.group_by_length &&
      config.data.batch_tokens != checkpoint.config.data.batch_tokens &&
      checkpoint.training->position.pair > 0) {
    log::warn(
        "with train.group_by_length, another train.batch_tokens groups the pairs anew.\n"
        "  This epoch may repeat some of them, and leave others out");
  }
}

// A decay is laid over the whole run, so another length moves the rate at once.
void warn_if_decay_moves(const Job& job, const Manifest& checkpoint) {
  const Config& now = job.config;
  const Config& before = checkpoint.config;
  const RunPoint point{checkpoint.step, checkpoint.training->position};
  const bool decays = now.optimizer.decays_to_zero() || now.optimizer.cooldown_share > 0;
  if (!decays || is_finished(now.stopping, point) ||
      (now.stopping.steps == before.stopping.steps &&
       now.stopping.epochs == before.stopping.epochs)) {
    return;
  }
  const double rate = learning_rate(job.config, job.length(), point);
  const double old_rate = learning_rate(checkpoint.config, {before, job.data.training()}, point);
  if (rate == old_rate) return;
  log::warn(
      "the run has another length, so its learning rate goes from {:.2e} to {:.2e},\n"
      "  and decays from there. The validation loss may rise for a while",
      old_rate, rate);
}

bool validates_otherwise(const Job& job, const Manifest& checkpoint) {
  const std::string& before = checkpoint.training->validation_hash;
  return (!before.empty() && before != job.validation_hash()) ||
         !differences(Effect::kValidation, job.config, checkpoint.config).empty();
}

}  // namespace

void adapt_to_changed_settings(const Job& job, const Manifest& checkpoint,
                               StoppingState& stopping) {
  log_changed_settings(checkpoint.config, job.config);
  warn_if_regrouped(job.config, checkpoint);
  warn_if_decay_moves(job, checkpoint);
  if (validates_otherwise(job, checkpoint) && std::isfinite(stopping.lowest_valid_cost)) {
    log::warn(
        "the run now validates on other text or other weights, or by another measure, so\n"
        "  the earlier results no longer count: neither for train.patience, nor for which "
        "checkpoints are the best");
    stopping.lowest_valid_cost = INFINITY;
    stopping.stale_validations = 0;
    stopping.comparable_from = checkpoint.step + (stopping.is_validated ? 1 : 0);
  }
  if (!differences(Effect::kLoss, job.config, checkpoint.config).empty())
    expect_jump_in_loss(stopping);
  if (job.config.stopping.divergence_ratio == 0) stopping.blown_up_steps = 0;
}

}  // namespace attend
