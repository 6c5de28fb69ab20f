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

// Whether a pair goes from target to source. In the next epoch it is the other half that does.
bool is_reversed(int64_t pair, int64_t epoch, const DataConfig& config);

// Where the step with that number, counted from 1, begins, if the step before it ended at `end`.
DataPosition start_of_step(int64_t step, DataPosition end, const DataConfig& config);

// How often an epoch holds each corpus in that step, for EpochOrder. Empty if all weights are 1.
std::vector<double> corpus_weights_in(int64_t step, const DataConfig& config, const Corpus& corpus);

// Throws an InputError unless each mix has a weight for each corpus, and leaves a pair in an epoch.
void check_corpus_weights(const DataConfig& config, const Corpus& corpus);

// `config` without what has not yet had an effect on a run that stands at `position` after `step`
// steps. Two configs that give those steps the same pairs have equal results.
DataConfig as_used_until(int64_t step, DataPosition position, const DataConfig& config,
                         const Corpus& corpus);

// "captions 1 times (63%), news 0.1 times (37%)"
std::string describe_mix(int64_t step, const DataConfig& config, const Corpus& corpus);

}  // namespace attend
