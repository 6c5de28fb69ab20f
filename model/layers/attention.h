#pragma once

#include "model/layers/sublayer.h"

namespace attend {

// Multi-head attention of a sentence over itself. In the decoder it is masked: a token sees only
// itself and those before it.
class SelfAttention : public Sublayer {
 public:
  explicit SelfAttention(const SublayerSetup& setup);

  int64_t width() const override { return heads_.count * heads_.value_size; }
  at::Tensor forward(const LayerContext& context, ops::Shared& x) const override;
  at::Tensor step(const LayerContext& context, ops::Shared& x, DecoderState& state) const override;

 private:
  // Returns Q, K and V side by side, after any rotary positions and QK-norm.
  ops::Projected queries_keys_values(const LayerContext& context, ops::Shared& x) const;

  kernels::Heads heads_;
  ops::AttentionMask mask_;
  WeightAndBias query_key_value_;
};

// Multi-head attention of the target over the encoder's output. SourceProjections makes its keys
// and values.
class CrossAttention : public Sublayer {
 public:
  explicit CrossAttention(const SublayerSetup& setup);

  int64_t width() const override { return heads_.count * heads_.value_size; }
  at::Tensor forward(const LayerContext& context, ops::Shared& x) const override;

 private:
  kernels::Heads heads_;
  int64_t layer_;
  WeightAndBias query_;
};

// Makes the keys and values of every decoder layer's CrossAttention. All of them are projections of
// the encoder's output, so one GEMM computes them, and a search runs that GEMM only once.
class SourceProjections {
 public:
  SourceProjections(const ModelConfig& model, Parameters& parameters);

  // Returns K and V side by side for each decoder layer: [source tokens, heads * (d_k + d_v)].
  std::vector<ops::Projected> project(const LayerContext& context,
                                      const at::Tensor& encoder_output) const;

 private:
  // Consecutive layers whose matrices are adjacent in the flat buffer, and so share a GEMM. Usually
  // one group holds all layers. Freezing only some layers, or alignment gaps, split it.
  struct Group {
    WeightAndBias keys_values;
    int64_t layers;
  };
  std::vector<Group> groups_;
  std::vector<Parameter> biases_;  // the key and value bias of each decoder layer
};

}  // namespace attend
