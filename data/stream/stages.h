#pragma once

#include <string>
#include <vector>

#include "core/config/config.h"
#include "core/data_position.h"
#include "data/corpus.h"

// The stages of a run's data. They follow from the step and the epoch alone:
//
//   - in the first train.both_directions_epochs, half of the pairs are reversed;
//   - after train.reweight_step a new epoch begins, with another mix of the corpora.
namespace attend {

// Whether a pair is trained from target to source in that epoch. The reversed half of the pairs and
// the other half change places each epoch.
bool is_reversed(int64_t pair, int64_t epoch, const DataConfig& config);

// Where `step`, counted from 1, begins, if the step before it ended at `end`. That is `end` itself,
// except that a new mix of corpora starts a new epoch.
DataPosition start_of_step(int64_t step, DataPosition end, const DataConfig& config);

// How often an epoch holds each corpus in that step, for EpochOrder. Empty if all weights are 1.
std::vector<double> corpus_weights_in(int64_t step, const DataConfig& config, const Corpus& corpus);

// Throws an InputError unless each mix has a weight for each corpus, and leaves a pair in an epoch.
void check_corpus_weights(const DataConfig& config, const Corpus& corpus);

// Returns `config` reduced to what has had an effect on a run that stands at `position` after
// `step` steps. Temperatures become weights, and stages that have not yet begun are removed. A
// resume compares the results for its old and its new config.
DataConfig as_used_until(int64_t step, DataPosition position, const DataConfig& config,
                         const Corpus& corpus);

// "captions 1 times (63%), news 0.1 times (37%)"
std::string describe_mix(int64_t step, const DataConfig& config, const Corpus& corpus);

}  // namespace attend
