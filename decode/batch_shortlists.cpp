#include "decode/batch_shortlists.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>

#include <algorithm>

#include "core/device/host_copy.h"
#include "model/ops/listed_logits.h"

namespace attend {

BatchShortlists::BatchShortlists(const Transformer& model, const Shortlist& shortlist,
                                 const Vocabularies& vocabularies, const OutputRules& rules,
                                 std::span<const std::span<const TokenId>> sources,
                                 std::span<OutputRequest> requests)
    : model_(&model) {
  // With all continuation bytes, a character that has been begun can always be finished.
  const TokenIds shared = shortlist.candidates({}, rules.continuation_bytes(), vocabularies);
  TokenIds first_columns = shared;
  std::swap(first_columns.front(), *std::ranges::find(first_columns, rules.end_id()));
  shared_ = model.head().restricted_to(to_device(at::tensor(first_columns), model.device()));

  size_t longest = 0;
  for (size_t i = 0; i < sources.size(); ++i) {
    TokenIds& columns = requests[i].columns = first_columns;
    std::ranges::set_difference(shortlist.candidates(sources[i], requests[i].prefix, vocabularies),
                                shared, std::back_inserter(columns));
    longest = std::max(longest, columns.size() - shared.size());
  }
  const at::Tensor own =
      at::full({std::ssize(sources), static_cast<int64_t>(longest)}, -1, at::kLong);
  for (size_t i = 0; i < sources.size(); ++i) {
    std::ranges::copy(std::span(requests[i].columns).subspan(shared.size()),
                      own.data_ptr<int64_t>() + i * longest);
  }
  own_ = to_device(own, model.device());
}

at::Tensor BatchShortlists::logits(const at::Tensor& hidden,
                                   std::span<const Continuation> hypotheses) const {
  std::vector<int64_t> sentences(hypotheses.size());
  std::ranges::transform(hypotheses, sentences.begin(), &Continuation::sentence);
  const ops::TokenLists own{own_, to_device(at::tensor(sentences), own_.device())};
  return at::cat({shared_.logits(model_->kernels(), hidden),
                  ops::listed_logits(model_->kernels(), hidden, model_->head().projection, own)},
                 1);
}

}  // namespace attend
