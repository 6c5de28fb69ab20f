#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <span>
#include <vector>

#include "core/packed_batch.h"
#include "model/inputs.h"

namespace attend {

// A hypothesis that the search extends by another token.
struct Continuation {
  int32_t sentence;  // the index of its source sentence in the batch
  int32_t parent;    // the row of its prefix in the previous step; ignored in the first step
  TokenId token;     // its last token, which the decoder now reads; kNoToken in the first step
};

// What the decoder remembers between the steps of a search, such as the KV cache. Each sub-layer
// has its own slot, numbered by LayerContext::site.
class DecoderState {
 public:
  DecoderState(ops::SentenceSpans source, std::vector<ops::Projected> source_keys_values);

  // Begins a step, in which each hypothesis takes over the state of its parent. `hypotheses` must
  // be ordered by sentence. Returns the decoder's input: the last token of each hypothesis, with
  // spans that group the hypotheses by source sentence.
  StackInput advance(std::span<const Continuation> hypotheses);

  // The KV cache, for a sub-layer that looks back at every step. Appends `rows`, [hypotheses,
  // width], and returns the rows of all steps so far. A row keeps its index for the whole search.
  at::Tensor append(uint32_t site, const at::Tensor& rows);
  // int32 [hypotheses, steps]: for each hypothesis, the rows of the cache that hold its tokens,
  // this step's included. Reordering the beam copies only these indices, never the cache.
  const at::Tensor& history() const { return history_; }
  int64_t steps() const { return steps_; }

  // The state of a recurrent sub-layer, [hypotheses, width], which the sub-layer reads and then
  // assigns. advance() reorders the rows to follow the beam. Undefined in the first step.
  at::Tensor& recurrent(uint32_t site) { return recurrent_[site]; }

  const ops::SentenceSpans& source() const { return source_; }
  const std::vector<ops::Projected>& source_keys_values() const { return source_keys_values_; }

 private:
  ops::SentenceSpans source_;
  std::vector<ops::Projected> source_keys_values_;  // by decoder layer
  std::map<uint32_t, at::Tensor> caches_;           // by site: [capacity, width]
  std::map<uint32_t, at::Tensor> recurrent_;        // by site
  int64_t rows_ = 0;                                // how many rows of each cache are in use
  int64_t steps_ = 0;
  at::Tensor history_;
  std::vector<int32_t> history_on_host_;
};

}  // namespace attend
