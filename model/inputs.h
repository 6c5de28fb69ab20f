#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

#include "core/packed_batch.h"
#include "model/ops/attention.h"
#include "model/softmax_sample.h"

namespace attend {

// Some heads of one decoder layer's attention over the source.
struct AlignmentHeads {
  int64_t layer;  // from 0
  int64_t count;  // the layer's first so many heads
};

// The options of one forward pass. A loss term such as Consistency runs a second pass over the same
// batch, with other options than the first.
struct Pass {
  uint32_t number = 0;                   // 0 for the first pass; each number has its own dropout
  double token_cutoff = 0;               // the fraction of tokens whose embedding is set to zero
  bool keeps_attention_weights = false;  // for ForwardResult::attention_weights
  std::optional<AlignmentHeads> alignment_heads;  // for ForwardResult::alignment
};

// What the encoder or the decoder reads: one side of a batch, with its sentences end to end.
struct StackInput {
  at::Tensor tokens;         // int32 [tokens]
  at::Tensor positions;      // int32 [tokens], from 0 in each sentence
  ops::SentenceSpans spans;  // where each sentence begins and ends
  at::Tensor rng_state;      // see ops::Dropout; undefined for no dropout
  Pass pass;

  // The dropout on the output of the sub-layer or embedding that has the number `site`, which is
  // below 2^16. Each pass has its own range of 2^17 sites.
  ops::Dropout dropout(double rate, uint32_t site) const {
    return {rate, site + (pass.number << 17), rng_state};
  }
  // The dropout inside that sub-layer, such as on attention weights. Its site is 2^16 further on.
  ops::Dropout inner_dropout(double rate, uint32_t site) const {
    return dropout(rate, site + (1U << 16));
  }
};

// A SoftmaxSample on a device. Both tensors are undefined for a softmax over all pieces.
struct SampledColumns {
  at::Tensor pieces;          // int32 [columns]
  at::Tensor multiplicities;  // fp32 [columns]

  bool defined() const { return pieces.defined(); }
};

// A micro-batch, stored in a single int32 tensor so that one copy takes it to a GPU. The accessors
// return views into that tensor.
class Inputs {
 public:
  // Builds the tensor on the host. With `pinned` memory, the copy to a GPU is asynchronous. Dropout
  // is on if there is a `dropout_key`. The target side may be empty. `side_arrays` names the
  // batch's side arrays to include; one that the batch lacks is filled with 0. With a `sample` the
  // loss is over its pieces.
  explicit Inputs(const PackedBatch& batch, std::optional<uint64_t> dropout_key = {},
                  bool pinned = false, std::vector<std::string> side_arrays = {},
                  const std::optional<SoftmaxSample>& sample = {});

  Inputs to(at::Device device) const;

  // For a CUDA graph, whose kernels must allow for the longest sentence of any later batch.
  void assume_longest(int64_t length) { source_.longest = decoder_input_.longest = length; }
  // Overwrites this batch in place, since a CUDA graph reads every batch from the same address.
  void copy_from(const Inputs& same_shape) {
    storage_.copy_(same_shape.storage_, /*non_blocking=*/true);
  }

  StackInput source() const { return view(source_); }
  // The target shifted right: each sentence is kNoToken, and then all its tokens but the last.
  StackInput decoder_input() const { return view(decoder_input_); }
  // int32 [target tokens]: the token that the decoder should predict in each row. With a sampled
  // softmax it is that token's column.
  at::Tensor targets() const { return storage_.narrow(0, targets_at_, decoder_input_.tokens); }
  at::Tensor side_array(std::string_view name) const;  // fp32 [target tokens]
  SampledColumns sampled_columns() const;

 private:
  // One side's part of `storage_`. It begins at the index `at`, and holds the rng_state, the
  // tokens, the positions and the sentence offsets, in that order.
  struct Side {
    int64_t at, tokens, sentences, longest;

    int64_t end() const;
  };

  StackInput view(const Side& side) const;
  void fill(const Side& side, const PackedSentences& sentences, int64_t first_token, uint64_t key);

  Side source_;
  Side decoder_input_;
  int64_t columns_;     // of the sample, whose pieces and multiplicities follow the two sides
  int64_t targets_at_;  // an index into `storage_`; the side arrays follow the targets
  std::vector<std::string> side_arrays_;
  bool has_dropout_;
  at::Tensor storage_;
};

}  // namespace attend
