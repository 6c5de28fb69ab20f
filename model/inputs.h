#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <vector>

#include "core/packed_batch.h"
#include "model/ops/attention.h"

namespace attend {

// What sets a second pass over a batch apart from the first.
struct Pass {
  uint32_t number = 0;                   // each draws dropout of its own
  double token_cutoff = 0;               // the share of tokens whose embedding is set to zero
  bool keeps_attention_weights = false;  // for ForwardResult::attention_weights
};

// One side of a batch as the model reads it.
struct StackInput {
  at::Tensor tokens;     // int32 [tokens]
  at::Tensor positions;  // int32 [tokens], from 0 in each sentence
  ops::Spans spans;
  at::Tensor rng_state;  // see ops::Dropout; undefined for no dropout
  Pass pass;

  // Sites below 2^16 are those of the sub-layers' outputs and of the embedding sums. Each has
  // a second one 2^16 further on, for what is dropped inside.
  ops::Dropout dropout(double rate, uint32_t site) const {
    return {rate, site + (pass.number << 17), rng_state};
  }
  ops::Dropout inner_dropout(double rate, uint32_t site) const {
    return dropout(rate, site + (1U << 16));
  }
};

// A batch in a single int32 tensor, so that one copy takes it to a GPU, and views into that.
class Inputs {
 public:
  // On the host; `pinned` lets the copy run without the host's waiting. Dropout is on if there is a
  // `dropout_key`. The target side may be empty. Of the batch's side arrays it takes those that
  // `side_arrays` names, with 0 where the batch has no value.
  explicit Inputs(const PackedBatch& batch, std::optional<uint64_t> dropout_key = {},
                  bool pinned = false, std::vector<std::string> side_arrays = {});

  Inputs to(at::Device device) const;

  // For a CUDA graph, which reads every batch from one place and must allow for any of them.
  void assume_longest(int64_t length) { source_.longest = decoder_input_.longest = length; }
  void copy_from(const Inputs& same_shape) {
    storage_.copy_(same_shape.storage_, /*non_blocking=*/true);
  }

  StackInput source() const { return view(source_); }
  // Shifted right: kNoToken, then all but each sentence's last token.
  StackInput decoder_input() const { return view(decoder_input_); }
  at::Tensor targets() const { return storage_.narrow(0, targets_at_, decoder_input_.tokens); }
  at::Tensor side_array(std::string_view name) const;  // fp32 [target tokens]

 private:
  // Sizes, and the place in the storage of: rng_state, tokens, positions, offsets.
  struct Side {
    int64_t at, tokens, sentences, longest;

    int64_t end() const;
  };

  StackInput view(const Side& side) const;
  void fill(const Side& side, const PackedSentences& sentences, int64_t first_token, uint64_t key);

  Side source_;
  Side decoder_input_;
  int64_t targets_at_;  // in the storage; the side arrays follow the targets
  std::vector<std::string> side_arrays_;
  bool has_dropout_;
  at::Tensor storage_;
};

}  // namespace attend
