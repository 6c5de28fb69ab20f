#pragma once

#include "data/shortlist/shortlist.h"
#include "decode/output_rules.h"
#include "model/transformer.h"

namespace attend {

// The output head for a batch that is searched with a shortlist. Each sentence has candidates of
// its own, so that its translation does not depend on its neighbours. Those that all sentences
// share come first in a row of logits, and are computed by one GEMM.
class BatchShortlists {
 public:
  // Sets the `columns` of each request, whose source is the same entry of `sources`.
  BatchShortlists(const Transformer& model, const Shortlist& shortlist,
                  const Vocabularies& vocabularies, const OutputRules& rules,
                  std::span<const std::span<const TokenId>> sources,
                  std::span<OutputRequest> requests);

  // Returns [hypotheses, columns of the longest list] for `hidden` [hypotheses, d_model].
  at::Tensor logits(const at::Tensor& hidden, std::span<const Continuation> hypotheses) const;

 private:
  const Transformer* model_;
  OutputHead shared_;
  at::Tensor own_;  // each sentence's further candidates: see ops::TokenLists::lists
};

}  // namespace attend
