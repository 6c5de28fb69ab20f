#pragma once

#include <functional>
#include <span>
#include <utility>

#include "core/config/config.h"
#include "model/inputs.h"
#include "model/kernels/kernels.h"
#include "model/kv_cache.h"
#include "model/ops/autograd.h"
#include "model/parameters.h"
#include "model/sinusoids.h"

namespace attend {

// Called during backward, with falling offsets: all gradients from `offset` on are complete. The
// first call is as backward begins: the output projection has then added its share to the
// embedding's.
using GradientsReady = std::function<void(int64_t offset)>;

// Called during forward, with rising offsets: the weights before `offset` are about to be read.
using WeightsNeeded = std::function<void(int64_t offset)>;

// The Transformer of "Attention Is All You Need". Activations are [tokens, d_model]: sentences lie
// end to end, and only attention needs to know where one ends.
class Transformer {
 public:
  // parameters() have yet to be allocated and given values. The last two arguments are theirs.
  Transformer(const ModelConfig& config, int64_t vocabulary_size, const kernels::Kernels& kernels,
              std::vector<std::string> freeze = {}, int64_t ranks = 1);
  Transformer(const Transformer&) = delete;
  Transformer& operator=(const Transformer&) = delete;

  // The decoder's output for each target token, given the tokens before it: [tokens, d_model].
  // With grad mode on, autograd records it, and its backward will call `ready`.
  at::Tensor forward(const Inputs& inputs, const GradientsReady& ready = {}, Pass pass = {}) const;
  // The table, with rows for target_pieces() and some padding, and the bias if there is one.
  WeightAndBias output_projection() const;
  // [rows of `hidden`, target_pieces()], in the type of `hidden`.
  at::Tensor logits(const at::Tensor& hidden) const;

  // [sentences, heads, queries, keys] of each encoder layer, then of each decoder layer's
  // self-attention and attention over the source.
  std::vector<at::Tensor> attention_weights(const Inputs& inputs) const;

  // Decoding, a token at a time. decode_step() gives the decoder's output for each hypothesis.
  KvCache start_decoding(const Sentences& source) const;
  at::Tensor decode_step(std::span<const Continuation> hypotheses, KvCache& cache) const;

  // Sets who is told before weights are read, and returns who was until now.
  WeightsNeeded on_weights_needed(WeightsNeeded hook) {
    return std::exchange(weights_needed_, std::move(hook));
  }
  void need_weights(int64_t offset) const {
    if (weights_needed_) weights_needed_(offset);
  }

  const ModelConfig& config() const { return config_; }
  int64_t vocabulary_size() const { return vocabulary_size_; }
  // The first so many tokens have a probability: all, unless each side had its own vocabulary.
  int64_t target_pieces() const { return config_.target_pieces.value_or(vocabulary_size_); }
  // And so many can be output: all but an imported model's <pad>.
  int64_t classes() const {
    return target_pieces() - (config_.pad_token == PadToken::kNone ? 0 : 1);
  }
  // What an objective must multiply its gradients by: an fp64 scalar on the device, or undefined.
  const at::Tensor& loss_scale() const { return parameters_.buffers().loss_scale; }
  const kernels::Kernels& kernels() const { return kernels_; }
  Parameters& parameters() { return parameters_; }
  const Parameters& parameters() const { return parameters_; }
  at::Device device() const { return parameters_.buffers().weights.device(); }

 private:
  using Tensor = at::Tensor;

  Tensor encode(const Sentences& source, const GradientsReady& ready) const;
  Tensor decode(const Sentences& target, const Tensor& memory, const ops::Spans& source,
                const GradientsReady& ready) const;

  Tensor embed(const Stack& stack, const Sentences& input, int64_t positions) const;
  Tensor self_attention(const SelfAttention& sublayer, const Tensor& x, const Sentences& input,
                        bool causal) const;
  Tensor cross_attention(const CrossAttention& sublayer, const Tensor& x, const Sentences& target,
                         const ops::Projected& keys_values, const ops::Spans& source) const;
  Tensor feed_forward(const FeedForward& sublayer, const Tensor& x, const Sentences& input) const;
  Tensor attention(const ops::Projected& queries, const ops::Projected& keys_values,
                   const Sentences& input, const ops::AttentionLayout& layout) const;
  ops::Projected project(ops::Shared& x, const WeightAndBias& projection) const;  // for attention
  // Of tokens whose positions are below `positions`.
  ops::Projected queries_keys_values(const SelfAttention& sublayer, ops::Shared& x,
                                     const Sentences& input, int64_t positions) const;
  std::vector<ops::Projected> source_keys_values(const Tensor& memory) const;  // by decoder layer
  ops::Projected qk_norm(ops::Projected&& x, int64_t heads) const;  // of the first so many heads
  Tensor final_norm(const Stack& stack, const Tensor& x) const;

  template <class Body>
  Tensor residual(const Sublayer& sublayer, const Tensor& x, const Sentences& input,
                  Body body) const;

  ModelConfig config_;
  int64_t vocabulary_size_;
  kernels::Kernels kernels_;
  kernels::Heads heads_;
  Parameters parameters_;
  WeightsNeeded weights_needed_;
  mutable Sinusoids sinusoids_;
  mutable Sinusoids rotations_;  // of a head's width
};

}  // namespace attend
