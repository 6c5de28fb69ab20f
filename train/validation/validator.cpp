#include "train/validation/validator.h"

#include "checkpoint/run_checkpoints.h"
#include "core/base/activity.h"
#include "core/base/log.h"
#include "core/base/progress.h"

namespace attend {

Validator::Validator(World& world, const Job& job, Replica& replica, int64_t micro_batch_tokens,
                     std::function<bool()> is_stopping)
    : world_(world),
      job_(job),
      replica_(replica),
      options_{
          .search = {.beam = job.config.validation.valid_beam, .lengths = job.text.target_lengths},
          .tokenizer = job.config.validation.valid_tokenize,
          .micro_batch_tokens = micro_batch_tokens,
          .rounds = {.most_pairs = INT64_MAX,
                     .pairs_a_round = pairs_a_round(world, replica.model().device()),
                     .is_stopping = std::move(is_stopping)}} {}

std::optional<std::vector<ValidationResult>> Validator::validate_all(bool of_average) {
  std::vector<ValidationResult> results;
  const auto validate_each = [&] {
    for (const ValidationSet& set : job_.data.validation()) {
      const auto result = validate(world_, replica_, job_.data.vocabularies(), set, options_);
      if (!result) return;
      results.push_back(*result);
    }
  };
  of_average ? replica_.with_moving_average(validate_each) : validate_each();
  if (results.size() < job_.data.validation().size()) return {};
  return results;
}

std::vector<const ValidationSet*> Validator::tuning_sets() const {
  const ValidationConfig& config = job_.config.validation;
  if (!config.tune_length_penalty || config.valid_every == 0) return {};
  std::vector<const ValidationSet*> sets = job_.deciding_sets();
  std::erase_if(sets, [](const ValidationSet* set) { return pairs_to_tune_on(*set, 0) == 0; });
  return sets;
}

bool Validator::store_tuned_penalty(int64_t steps_trained) {
  const std::vector<const ValidationSet*> sets = tuning_sets();
  if (sets.empty()) return true;
  StoredModel model;
  world_.on_first_rank([&] {
    model.folder = RunCheckpoints(job_.run.path()).model();
    model.manifest = Manifest::read(model.folder);
  });
  std::optional<double>& alpha = model.manifest.text.tuned_alpha;
  if (world_.broadcast(alpha.has_value())) return true;
  activity::begin(activity::Phase::kValidating, steps_trained);
  alpha = tune_length_penalty(world_, replica_, job_.data.vocabularies(), sets,
                              1.0 * steps_trained * job_.config.data.batch_tokens, options_);
  if (!alpha) return false;
  world_.on_first_rank([&] { model.manifest.write(model.folder); });
  log::info(
      "The model translates with the length penalty length^{}, which is best on the validation set",
      *alpha);
  return true;
}

Validator::Seconds Validator::rehearse() {
  const Config& config = job_.config;
  if (job_.data.validation().empty() ||
      (config.validation.valid_every == 0 && config.checkpoint.keep_best == 0)) {
    return {.tuning = [](int64_t /*steps_trained*/) { return 0.0; }};
  }
  const auto tokens_of = [](const ValidationSet& set, int64_t pairs) {
    const int64_t all = set.pairs.pairs();
    return (1 + 1.0 * set.pairs.tokens(Side::kTarget) / all) * std::min(pairs, all);
  };
  // So young a model may not end its sentences yet, so they are cut near the references' length.
  const ValidationSet& first = job_.data.validation().front();
  ValidationOptions trial = options_;
  trial.search.lengths = {1.2 * first.pairs.tokens(Side::kTarget) /
                              std::max<int64_t>(first.pairs.tokens(Side::kSource), 1),
                          INT32_MAX};
  trial.search.extra_length = 5;
  trial.rounds.most_pairs = trial.rounds.pairs_a_round;
  trial.rounds.is_stopping = [] { return false; };
  const Stopwatch clock;
  validate(world_, replica_, job_.data.vocabularies(), first, trial);
  const double seconds_a_token = clock.seconds() / tokens_of(first, trial.rounds.most_pairs);

  Seconds seconds;
  for (const ValidationSet& set : job_.data.validation())
    seconds.validation += seconds_a_token * tokens_of(set, INT64_MAX);
  // In units of the loss's time, a search takes about 1 + its beam, and tuning 8.
  const int64_t beam = options_.search.beam;
  const double tuning_a_token = seconds_a_token * 8 / (beam > 0 ? 2 + beam : 1);
  seconds.tuning = [=, sets = tuning_sets(),
                    batch_tokens = config.data.batch_tokens](int64_t steps_trained) {
    const double trained_tokens = 1.0 * steps_trained * batch_tokens;
    double tokens = 0;
    for (const ValidationSet* set : sets)
      tokens += tokens_of(*set, pairs_to_tune_on(*set, trained_tokens / sets.size()));
    return tuning_a_token * tokens;
  };
  return seconds;
}

}  // namespace attend
