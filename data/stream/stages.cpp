#include "data/stream/stages.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "data/stream/epoch_order.h"

namespace attend {

bool is_reversed(int64_t pair, int64_t epoch, const DataConfig& config) {
  if (epoch >= config.both_directions_epochs) return false;
  const uint64_t coin =
      derive_key("direction", {static_cast<uint64_t>(config.seed), static_cast<uint64_t>(pair)});
  return (coin + epoch) % 2 == 1;
}

DataPosition start_of_step(int64_t step, DataPosition end, const DataConfig& config) {
  const bool mix_changes = config.is_reweighted_in(step) && !config.is_reweighted_in(step - 1);
  return mix_changes && end.pair > 0 ? DataPosition{.epoch = end.epoch + 1} : end;
}

// A corpus's share goes with its size to the power 1 / temperature (Arivazhagan et al. 2019). As in
// fairseq the largest is seen once, and the others more often.
std::vector<double> corpus_weights_in(int64_t step, const DataConfig& config,
                                      const Corpus& corpus) {
  const bool is_later = config.is_reweighted_in(step);
  std::vector<double> weights = is_later ? config.reweight_to : config.corpus_weights;
  const double temperature = is_later ? config.reweight_temperature : config.corpus_temperature;
  if (temperature == 1) return weights;
  const std::vector<CorpusCounts>& parts = corpus.parts();
  const double largest = std::ranges::max(parts, {}, &CorpusCounts::pairs).pairs;
  weights.resize(parts.size(), 1);
  for (size_t i = 0; i < parts.size(); ++i) {
    weights[i] *= std::pow(largest / std::max<int64_t>(parts[i].pairs, 1), 1 - 1 / temperature);
  }
  return weights;
}

void check_corpus_weights(const DataConfig& config, const Corpus& corpus) {
  const auto check = [&](const char* key, const std::vector<double>& weights, int64_t step) {
    if (!weights.empty() && weights.size() != corpus.parts().size()) {
      throw InputError(
          "{} has {} number(s), but the data has {} training corpora: give one for each of {}", key,
          weights.size(), corpus.parts().size(), fmt::join(corpus.names(), ", "));
    }
    if (pairs_per_epoch(corpus, corpus_weights_in(step, config, corpus)) == 0) {
      throw InputError("{} leave no pair in an epoch: raise one", key);
    }
  };
  check("train.corpus_weights", config.corpus_weights, 1);
  if (config.reweight_step > 0) {
    check("train.reweight_to", config.reweight_to, config.reweight_step + 1);
  }
}

DataConfig as_used_until(int64_t step, DataPosition position, const DataConfig& config,
                         const Corpus& corpus) {
  DataConfig used = config;
  used.corpus_weights = corpus_weights_in(1, config, corpus);
  used.reweight_to = config.is_reweighted_in(step) ? corpus_weights_in(step, config, corpus)
                                                   : std::vector<double>();
  used.reweight_step = config.is_reweighted_in(step) ? config.reweight_step : 0;
  used.corpus_temperature = used.reweight_temperature = 1;
  const int64_t epochs_begun = position.epoch + (position.pair > 0 ? 1 : 0);
  used.both_directions_epochs = std::min(config.both_directions_epochs, epochs_begun);
  return used;
}

std::string describe_mix(int64_t step, const DataConfig& config, const Corpus& corpus) {
  std::vector<double> weights = corpus_weights_in(step, config, corpus);
  weights.resize(corpus.parts().size(), 1);
  const auto pairs = static_cast<double>(pairs_per_epoch(corpus, weights));
  std::vector<std::string> parts(weights.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = fmt::format("{} {:.3g} times ({:.0f}%)", corpus.names()[i], weights[i],
                           100 * weights[i] * corpus.parts()[i].pairs / pairs);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

}  // namespace attend
