#pragma once

#include "core/token_space.h"
#include "model/layers/attention.h"
#include "model/layers/stack.h"
#include "model/output_head.h"

namespace attend {

struct ForwardResult {
  at::Tensor
      hidden;  // [target tokens, d_model]: the decoder's output, given the tokens before each
  at::Tensor encoder_output;  // [source tokens, d_model]
  // Only if the Pass keeps them: [sentences, heads, queries, keys] of each attention, in the order
  // in which they ran.
  std::vector<at::Tensor> attention_weights;
};

// The Transformer of "Attention Is All You Need". Activations are [tokens, d_model]: sentences lie
// end to end (a "varlen" batch), and only attention needs to know where one ends.
class Transformer {
 public:
  // parameters() have yet to be allocated and given values. For `freeze` and `ranks`, see
  // Parameters::lay_out().
  Transformer(ModelConfig config, TokenSpace tokens, ComputePlan plan = {},
              std::vector<std::string> freeze = {}, int64_t ranks = 1);
  Transformer(const Transformer&) = delete;
  Transformer& operator=(const Transformer&) = delete;

  // With grad mode on, autograd records it, and its backward will call `ready`. The first call is
  // as backward begins, when the output head has already added its share to the embedding's
  // gradient.
  ForwardResult forward(const Inputs& inputs, const GradientsReady& ready = {},
                        Pass pass = {}) const;

  // For a search: the first runs the encoder, and the second gives the decoder's output for one new
  // token of each hypothesis.
  DecoderState start_decoding(const StackInput& source) const;
  at::Tensor decode_step(std::span<const Continuation> hypotheses, DecoderState& state) const;

  const OutputHead& head() const { return head_; }
  at::Tensor logits(const at::Tensor& hidden) const { return head_.logits(kernels(), hidden); }

  const ModelConfig& config() const { return config_; }
  const TokenSpace& tokens() const { return tokens_; }
  const ComputePlan& plan() const { return plan_; }
  const kernels::Kernels& kernels() const { return plan_.kernels; }
  Parameters& parameters() { return parameters_; }
  const Parameters& parameters() const { return parameters_; }
  const Parameter& target_embedding() const { return target_embedding_; }
  const Stack& encoder() const { return *encoder_; }
  const Stack& decoder() const { return *decoder_; }
  at::Device device() const { return parameters_.buffers().weights.device(); }
  // In fp16 training, the factor on all gradients: an fp64 scalar on the device. Else undefined.
  const at::Tensor& loss_scale() const { return parameters_.buffers().loss_scale; }

 private:
  void build();
  LayerContext context_for(const StackInput& input, int64_t positions) const;
  std::vector<ops::Projected> source_keys_values(const LayerContext& context,
                                                 const at::Tensor& encoder_output) const;

  const ModelConfig config_;
  const TokenSpace tokens_;
  const ComputePlan plan_;
  Parameters parameters_;
  Parameter target_embedding_;
  std::unique_ptr<Stack> encoder_;
  std::unique_ptr<SourceProjections> source_projections_;
  std::unique_ptr<Stack> decoder_;
  OutputHead head_{};
  mutable Sinusoids sinusoids_;
  mutable Sinusoids rotations_;
};

// The names and shapes of such a model's tensors.
inline FlatLayout layout_of(const ModelConfig& config, const TokenSpace& tokens,
                            std::vector<std::string> freeze = {}) {
  return Transformer(config, tokens, {}, std::move(freeze)).parameters().layout();
}

}  // namespace attend
