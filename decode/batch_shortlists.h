#pragma once

#include "model/layers/decoder_state.h"
#include "model/ops/listed_logits.h"

namespace attend {

// The tokens that each sentence of a batch may be translated with, on the models' device. Each
// sentence has its own, so that its translation does not depend on its neighbours.
class BatchShortlists {
 public:
  // `lists` has the rising ids of each sentence. None is empty.
  BatchShortlists(std::span<const TokenIds> lists, at::Device device);

  ops::TokenLists for_step(std::span<const Continuation> hypotheses) const;

 private:
  at::Tensor lists_;
};

}  // namespace attend
