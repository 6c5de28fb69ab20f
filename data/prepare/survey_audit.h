#pragma once

#include <span>

#include "core/base/guard.h"
#include "data/prepare/parallel_text.h"

// What the survey of the training corpora shows, before any pair is encoded.
namespace attend {

// Says which rules do not apply to this corpus, and refuses a side that is mojibake throughout.
void report_survey(const ParallelText& corpus, Guard guard);

// Refuses a corpus that runs the other way than the rest. Corpora for different languages, as their
// tags show, are not compared.
void check_one_direction(std::span<const ParallelText> corpora, Guard guard);

}  // namespace attend
