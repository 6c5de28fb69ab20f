#include "train/timed/timed_plan.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/config/config_file.h"
#include "train/pair_cost.h"

namespace attend {
namespace {

// The time from after step `first` to the end of a run of `last` steps.
double seconds_between(int64_t first, int64_t last, const Config& config, double steps_an_epoch,
                       const Pace& pace) {
  const auto times_due = [&](double period) {  // before the last step
    return period > 0 ? std::floor((last - 1) / period) - std::floor(first / period) : 0;
  };
  double validations = 1 + times_due(config.validation.valid_every);
  if (const CheckpointConfig& saves = config.checkpoint; saves.keep_best > 0)
    validations += times_due(saves.every_steps) + times_due(saves.every_epochs * steps_an_epoch);
  const double full_steps = std::min<double>(config.loss.full_softmax_share * last, last - first);
  return (last - first - full_steps) * pace.step + full_steps * pace.full_softmax_step +
         validations * pace.validator.validation + pace.validator.tuning(last);
}

}  // namespace

Pace pace_of(const Job& job, const PaceMeter& meter, Validator::Seconds validator) {
  // The output layer's GEMMs are large, so its multiply-adds take less time than the others.
  constexpr double kRelativeTime = 0.65;
  const Corpus& corpus = job.data.training();
  const TokenCounts pair{corpus.tokens(Side::kSource) / corpus.pairs() + 1,
                         corpus.tokens(Side::kTarget) / corpus.pairs() + 1};
  const auto cost = [&](int64_t columns) { return pair_cost(job.config.model, columns)(pair); };
  const double added = cost(job.tokens().classes) / cost(meter.softmax_columns()) - 1;
  return {meter.step_seconds(), meter.step_seconds() * (1 + kRelativeTime * added),
          std::move(validator)};
}

Config with_planned_steps(Config config, const Corpus& corpus, int64_t step, double seconds_left,
                          const Pace& pace) {
  constexpr int64_t kMostSteps = 1'000'000'000;  // that train.steps takes
  constexpr double kCooldownShare = 0.2;
  const double steps_an_epoch = RunLength(config, corpus).steps_an_epoch();
  const int64_t last =
      *std::ranges::partition_point(std::views::iota(step + 1, kMostSteps), [&](int64_t steps) {
        return seconds_between(step, steps + 1, config, steps_an_epoch, pace) <= seconds_left;
      });
  config.stopping.steps = last;
  config.stopping.minutes = 0;

  OptimizerConfig& optimizer = config.optimizer;
  const bool ends_at_zero =
      optimizer.decays_to_zero() && optimizer.decay_share > 0 && optimizer.warmup_steps < last;
  if (!ends_at_zero && optimizer.cooldown_share == 0) optimizer.cooldown_share = kCooldownShare;
  const double share_left = std::floor(1e4 * (last - step) / last) / 1e4;
  const auto cut = [&](double& share) { share = std::min(share, share_left); };
  cut(optimizer.cooldown_share);
  if (optimizer.decays_to_zero() && step > optimizer.warmup_steps) cut(optimizer.decay_share);
  if (config.loss.full_softmax_share < 1) cut(config.loss.full_softmax_share);
  return config;
}

void fix_timed_plan(World& world, Job& job, int64_t step, double seconds_left, const Pace& pace) {
  const Config planned =
      with_planned_steps(job.config, job.data.training(), step, seconds_left, pace);
  job.origin.planned_minutes = job.config.stopping.minutes;
  job.config =
      config_from_json(Json::parse(world.broadcast(config_to_json(planned).dump())), "the plan");
  // The origin first: a run that is killed between the two is still a timed one, and plans anew.
  world.on_first_rank([&] {
    job.origin.write(job.run.path());
    job.run.write_config(job.config);
  });
}

}  // namespace attend
