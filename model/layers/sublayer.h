#pragma once

#include "core/base/registry.h"
#include "model/layers/decoder_state.h"
#include "model/ops/autograd.h"
#include "model/parameters.h"
#include "model/sinusoids.h"

namespace attend {

// What a sub-layer is made from.
struct SublayerSetup {
  const ModelConfig& model;
  Parameters& parameters;  // to which the constructor adds its own
  std::string prefix;      // of their names, such as "decoder.layers.2.self_attention."
  Side side;               // that its stack reads: the source in the encoder
  int64_t layer;           // in its stack, from 0
};

// What the sub-layers of a stack can see during one pass, or during one step of a search.
struct LayerContext {
  const ModelConfig& model;
  const ComputePlan& plan;
  const StackInput& input;
  int64_t positions;     // every position in `input` is below this
  Sinusoids& sinusoids;  // of the width d_model
  Sinusoids& rotations;  // of the width of a head's keys, for model.rotary
  std::vector<at::Tensor>* attention_weights = nullptr;  // if set, each attention appends its own
  // In the decoder: where the source sentences lie, and their keys and values for each layer.
  ops::Spans source;
  std::span<const ops::Projected> source_keys_values;
  uint32_t site = 0;  // the number of the present sub-layer, in the whole model

  ops::Dropout inner_dropout(double rate) const { return input.inner_dropout(rate, site); }
};

// One box of the paper's Figure 1, up to its last projection. The Stack adds that projection back
// to d_model, dropout, the residual connection and LayerNorm.
class Sublayer {
 public:
  virtual ~Sublayer() = default;

  virtual int64_t width() const = 0;  // of its result

  // [tokens, width()] from `x`, [tokens, d_model], which holds whole sentences end to end.
  virtual at::Tensor forward(const LayerContext& context, ops::Shared& x) const = 0;

  // The same in a search, where `x` has one new token of each hypothesis. A kind that relates a
  // target token to earlier ones must override this, and keep what it needs in the DecoderState.
  virtual at::Tensor step(const LayerContext& context, ops::Shared& x,
                          DecoderState& /*state*/) const {
    return forward(context, x);
  }
};

// What model.decoder_kind can put in the place of the decoder's self-attention.
using DecoderKinds = Registry<Sublayer, const SublayerSetup&>;

}  // namespace attend
