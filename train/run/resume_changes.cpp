#include "train/run/resume_changes.h"

#include <cmath>
#include <tuple>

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

void warn_if_regrouped(const TrainConfig& config, const Manifest& checkpoint) {
  if (config.group_by_length && config.batch_tokens != checkpoint.config.train.batch_tokens &&
      checkpoint.training->position.pair > 0) {
    log::warn(
        "with train.group_by_length, another train.batch_tokens groups the pairs anew.\n"
        "  This epoch may repeat some of them, and leave others out");
  }
}

// A decay is laid over the whole run, so another length moves the rate at once.
void warn_if_decay_moves(const Job& job, const Manifest& checkpoint) {
  const TrainConfig& now = job.config.train;
  const TrainConfig& before = checkpoint.config.train;
  const RunPoint point{checkpoint.step, checkpoint.training->position};
  const bool decays = now.schedule == LrSchedule::kLinear || now.schedule == LrSchedule::kCosine;
  if (!decays || is_finished(now, point) ||
      (now.steps == before.steps && now.epochs == before.epochs)) {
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
         job.config.train.best_by != checkpoint.config.train.best_by ||
         job.config.train.valid_moving_average != checkpoint.config.train.valid_moving_average;
}

// The settings that move the training loss of the same weights.
auto terms_of_loss(const Config& config) {
  const auto& [model, train, comm, checkpoint] = config;
  return std::tuple(model.dropout, model.attention_dropout, model.activation_dropout,
                    train.label_smoothing, train.consistency, train.token_cutoff);
}

}  // namespace

void take_over_changes(const Job& job, const Manifest& checkpoint, StoppingState& stopping) {
  log_changed_settings(checkpoint.config, job.config);
  warn_if_regrouped(job.config.train, checkpoint);
  warn_if_decay_moves(job, checkpoint);
  if (validates_otherwise(job, checkpoint) && std::isfinite(stopping.lowest_valid_cost)) {
    log::warn(
        "the run now validates on other text or other weights, or by another train.best_by, so\n"
        "  the earlier results no longer count: neither for train.patience, nor for which "
        "checkpoints are the best");
    stopping.lowest_valid_cost = INFINITY;
    stopping.stale_validations = 0;
    stopping.comparable_from = checkpoint.step + (stopping.is_validated ? 1 : 0);
  }
  if (terms_of_loss(job.config) != terms_of_loss(checkpoint.config) &&
      stopping.blown_up_steps == 0) {
    stopping.recent_loss = stopping.lowest_recent_loss = INFINITY;
  }
  if (job.config.train.divergence_ratio == 0) stopping.blown_up_steps = 0;
}

}  // namespace attend
