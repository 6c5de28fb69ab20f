#pragma once

#include <string>
#include <vector>

#include "core/config/config.h"
#include "core/data_position.h"
#include "data/corpus.h"

// How often an epoch holds each training corpus. A run has one mix, or with train.reweight_step
// two.
namespace attend {

// For EpochOrder, in the step of that number, counted from 1. Empty if all are 1.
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
