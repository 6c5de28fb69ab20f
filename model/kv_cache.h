#pragma once

#include <ATen/core/Tensor.h>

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

// The KV cache, in the type that the model computes in. Its rows are written once and never moved:
// each hypothesis has a list of the cache rows that are its past, and only those lists are copied
// when the beam is reordered.
class KvCache {
 public:
  KvCache(ops::Spans source, std::vector<at::Tensor> source_keys_values);

  // Begins a step. `hypotheses` are ordered by sentence. Returns their last tokens, and spans that
  // group them by sentence.
  Sentences advance(std::span<const Continuation> hypotheses);

  // Stores this step's keys and values of a layer, and returns those of all steps.
  at::Tensor append(int64_t layer, const at::Tensor& keys_values);

  // int32 [hypotheses, steps]: rows of what append() returns, the present step's included.
  const at::Tensor& history() const { return history_; }
  int64_t steps() const { return history_.size(1); }

  const ops::Spans& source() const { return source_; }
  const at::Tensor& source_keys_values(int64_t layer) const { return source_keys_values_[layer]; }

 private:
  ops::Spans source_;
  std::vector<at::Tensor> source_keys_values_;
  std::vector<at::Tensor> keys_values_;  // for each layer [capacity, width]
  int64_t rows_ = 0;                     // in use
  at::Tensor history_;
  std::vector<int32_t> history_on_host_;
};

}  // namespace attend
