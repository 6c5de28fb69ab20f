#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <span>
#include <vector>

#include "core/packed_batch.h"
#include "model/inputs.h"

namespace attend {

// One hypothesis that goes on for another token.
struct Continuation {
  int32_t sentence;  // in the source batch
  int32_t parent;    // its row in the previous step; any value in the first
  TokenId token;     // the one it ends in; kNoToken in the first step
};

// What the decoder remembers between the steps of a search, in the type that the model computes in.
// Each sub-layer has a slot of its own, which LayerContext::site numbers.
class DecoderState {
 public:
  DecoderState(ops::Spans source, std::vector<ops::Projected> source_keys_values);

  // Begins a step, in which each of `hypotheses` takes over the state of its parent. They are
  // ordered by sentence. Returns their last tokens, and spans that group them by sentence.
  StackInput advance(std::span<const Continuation> hypotheses);

  // For a sub-layer that looks back at every step: the KV cache. Stores this step's `rows`, one for
  // each hypothesis, and returns the rows of all steps. They are written once and never moved.
  at::Tensor append(uint32_t site, const at::Tensor& rows);
  // int32 [hypotheses, steps]: which of those rows are each hypothesis's past, this step included.
  // Only these lists are copied when the beam is reordered.
  const at::Tensor& history() const { return history_; }
  int64_t steps() const { return history_.size(1); }

  // For a recurrent sub-layer: [hypotheses, width], as it left them in the last step, for it to
  // replace. Undefined in the first step.
  at::Tensor& recurrent(uint32_t site) { return recurrent_[site]; }

  const ops::Spans& source() const { return source_; }
  const std::vector<ops::Projected>& source_keys_values() const { return source_keys_values_; }

 private:
  ops::Spans source_;
  std::vector<ops::Projected> source_keys_values_;  // by decoder layer
  std::map<uint32_t, at::Tensor> caches_;           // by site: [capacity, width]
  std::map<uint32_t, at::Tensor> recurrent_;        // by site
  int64_t rows_ = 0;                                // of each cache that are in use
  at::Tensor history_;
  std::vector<int32_t> history_on_host_;
};

}  // namespace attend
