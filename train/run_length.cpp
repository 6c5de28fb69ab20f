#include "train/run_length.h"

#include <algorithm>
#include <cmath>

#include "data/stream/epoch_order.h"
#include "data/stream/stages.h"

namespace attend {
namespace {

double estimate_steps_an_epoch(const Config& config, const Corpus& corpus) {
  const std::vector<double> weights = corpus_weights_in(1, config.data, corpus);
  BothSides<double> tokens;
  for (size_t part = 0; const CorpusCounts& counts : corpus.parts()) {
    const double weight = weights.empty() ? 1 : weights[part++];
    for (const Side side : kSides) tokens[side] += weight * (counts.tokens[side] + counts.pairs);
  }
  // The longer side fills a step, up to about half a sentence, and an epoch's last step is short.
  const auto pairs = static_cast<double>(pairs_per_epoch(corpus, weights));
  const double sentence = std::max(tokens.source, tokens.target) / pairs;
  return std::ceil(pairs / std::max(1.0, config.data.batch_tokens / sentence - 0.5));
}

}  // namespace

RunLength::RunLength(const Config& config, const Corpus& corpus)
    : RunLength(config, pairs_per_epoch(corpus, corpus_weights_in(1, config.data, corpus)),
                estimate_steps_an_epoch(config, corpus)) {
  if (config.data.reweight_step == 0) return;
  reweight_step_ = config.data.reweight_step;
  pairs_a_later_epoch_ =
      pairs_per_epoch(corpus, corpus_weights_in(reweight_step_ + 1, config.data, corpus));
}

RunLength::RunLength(const Config& config, int64_t pairs_per_epoch, double steps_an_epoch)
    : most_steps_(config.stopping.steps),
      most_epochs_(config.stopping.epochs),
      pairs_per_epoch_(pairs_per_epoch),
      steps_an_epoch_(steps_an_epoch) {}

bool RunLength::ends_by_epochs() const {
  return most_steps_ == 0 || (most_epochs_ > 0 && most_epochs_ * steps_an_epoch_ < most_steps_);
}

int64_t RunLength::steps() const {
  return ends_by_epochs() ? std::llround(most_epochs_ * steps_an_epoch_) : most_steps_;
}

double RunLength::epochs() const {
  return ends_by_epochs() ? most_epochs_ : most_steps_ / steps_an_epoch_;
}

double RunLength::epochs_done(const RunPoint& point) const {
  const double pairs = point.step > reweight_step_ ? pairs_a_later_epoch_ : pairs_per_epoch_;
  return point.position.epoch + point.position.pair / pairs;
}

double RunLength::fraction_done(const RunPoint& point) const {
  return std::max(most_steps_ > 0 ? static_cast<double>(point.step) / most_steps_ : 0,
                  most_epochs_ > 0 ? epochs_done(point) / most_epochs_ : 0);
}

}  // namespace attend
