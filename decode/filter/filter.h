#pragma once

#include <atomic>

#include "data/filter/filter_options.h"
#include "decode/model.h"

namespace attend {

// `attend filter`, on all ranks. Rank 0 reads the corpus three times: for a sample to learn from,
// to have all ranks score it, and to write the pairs that are kept. Returns false if it was asked
// to stop. The same call then goes on from the scores that it has.
bool filter_corpus(const FilterOptions& options, std::vector<Model> models, TranslationRanks& ranks,
                   const std::atomic<bool>& stop_requested);

}  // namespace attend
