#pragma once

#include "data/align/word_aligner.h"
#include "data/corpus.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

// Learns in a second or less, from a sample of the stored tokens: 2% of them, but at least 100,000
// source tokens and at most 500,000.
WordAligner learn_quick_aligner(const Corpus& corpus, const Vocabularies& vocabularies);

}  // namespace attend
