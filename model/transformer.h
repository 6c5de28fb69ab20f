#pragma once

#include "core/token_space.h"
#include "model/layers/attention.h"
#include "model/layers/stack.h"
#include "model/output_head.h"

namespace attend {

struct ForwardResult {
  // [target tokens, d_model]: the decoder's output. Row i predicts target token i.
  at::Tensor hidden;
  at::Tensor encoder_output;  // [source tokens, d_model]
  // Undefined unless Pass::alignment_heads is set. Then it is the mean of those heads' softmax,
  // fp32 [target tokens, tokens of the longest source]. Column j is a source's j-th token.
  at::Tensor alignment;
  // Empty unless Pass::keeps_attention_weights is set. Then it holds the softmax of each attention
  // sub-layer, [sentences, heads, queries, keys], in the order in which the sub-layers ran.
  std::vector<at::Tensor> attention_weights;
};

// The Transformer of "Attention Is All You Need". Activations are [tokens, d_model]: sentences lie
// end to end (a "varlen" batch), and only attention needs to know where one ends.
class Transformer {
 public:
  // Only lays out the parameters: the caller then calls parameters().allocate(), and gives them
  // values. For `freeze` and `ranks`, see Parameters::lay_out().
  Transformer(ModelConfig config, TokenSpace tokens, ComputePlan plan = {},
              std::vector<std::string> freeze = {}, int64_t ranks = 1);
  Transformer(const Transformer&) = delete;
  Transformer& operator=(const Transformer&) = delete;

  // Runs the encoder and the decoder on whole sentences (teacher forcing), up to the output head.
  // With grad mode on, autograd records the pass, and backward will call `ready`. The first call of
  // `ready` comes as backward begins, when the output head has already added its share to the
  // embedding's gradient.
  ForwardResult forward(const Inputs& inputs, const GradientsReady& ready = {},
                        Pass pass = {}) const;

  // Begins a search: runs the encoder, and returns a state with the source's keys and values.
  DecoderState start_decoding(const StackInput& source) const;
  // Runs the decoder on the last token of each hypothesis, and adds that step to `state`. Returns
  // the decoder's output, [hypotheses, d_model], for logits().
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
  // In fp16 training, the factor on all gradients: an fp64 scalar on the device. In any other
  // precision the tensor is undefined.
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
  mutable Sinusoids sinusoids_;  // the position encodings that are added to the embeddings
  mutable Sinusoids rotations_;  // the angles of rotary positions (RoPE)
};

// Returns the names, shapes and offsets of a model's tensors, without allocating them.
inline FlatLayout layout_of(const ModelConfig& config, const TokenSpace& tokens,
                            std::vector<std::string> freeze = {}) {
  return Transformer(config, tokens, {}, std::move(freeze)).parameters().layout();
}

}  // namespace attend
