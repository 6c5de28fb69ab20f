#include "decode/batch_shortlists.h"

#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <algorithm>

#include "core/device/host_copy.h"

namespace attend {

BatchShortlists::BatchShortlists(std::span<const TokenIds> lists, at::Device device) {
  const int64_t longest = std::ssize(*std::ranges::max_element(lists, {}, &TokenIds::size));
  const at::Tensor padded = at::empty({std::ssize(lists), longest}, at::kLong);
  for (auto* row = padded.data_ptr<int64_t>(); const TokenIds& list : lists) {
    std::fill(std::ranges::copy(list, row).out, row + longest, list.back());
    row += longest;
  }
  lists_ = to_device(padded, device);
}

ops::TokenLists BatchShortlists::for_step(std::span<const Continuation> hypotheses) const {
  std::vector<int64_t> sentences(hypotheses.size());
  std::ranges::transform(hypotheses, sentences.begin(), &Continuation::sentence);
  return {lists_, to_device(at::tensor(sentences), lists_.device())};
}

}  // namespace attend
