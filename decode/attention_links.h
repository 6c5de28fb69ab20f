#pragma once

#include "decode/beam_search.h"
#include "decode/model.h"

namespace attend {

struct SourceAndHypothesis {
  const TokenIds& source;
  Hypothesis& hypothesis;
};

// Sets Hypothesis::links of each from the model's attention over the source, by one teacher-forced
// pass. It works for any model, and best for one that was trained with guided alignment.
void add_attention_links(const Model& model, std::span<const SourceAndHypothesis> translations);

}  // namespace attend
