#pragma once

#include "core/base/registry.h"
#include "model/layers/decoder_state.h"
#include "model/ops/autograd.h"
#include "model/parameters.h"
#include "model/sinusoids.h"

namespace attend {

// What the constructor of a sub-layer is given.
struct SublayerSetup {
  const ModelConfig& model;
  Parameters& parameters;  // the constructor adds the sub-layer's parameters here
  std::string prefix;      // of the parameters' names: "decoder.layers.2.self_attention."
  Side side;               // kSource in the encoder, kTarget in the decoder
  int64_t layer;           // the layer's index in its stack, from 0
};

// What the sub-layers of a stack can see during one pass, or during one step of a search.
struct LayerContext {
  const ModelConfig& model;
  const ComputePlan& plan;
  const StackInput& input;
  int64_t positions;     // every position in `input` is below this
  Sinusoids& sinusoids;  // the position encodings, d_model wide
  Sinusoids& rotations;  // the angles for model.rotary, as wide as one head's key
  // If not null, each attention sub-layer appends its softmax here.
  std::vector<at::Tensor>* attention_weights = nullptr;
  at::Tensor* alignment = nullptr;  // where the layer of Pass::alignment_heads writes their softmax
  // Only in the decoder: where the source sentences lie, and cross-attention's keys and values for
  // each decoder layer.
  ops::SentenceSpans source;
  std::span<const ops::Projected> source_keys_values;
  // The number of the running sub-layer, unique in the model. It selects the sub-layer's dropout
  // mask, and its slot in the DecoderState.
  uint32_t site = 0;

  ops::Dropout inner_dropout(double rate) const { return input.inner_dropout(rate, site); }
};

// One box of the paper's Figure 1, such as attention, without its output projection. The Stack adds
// that projection back to d_model, dropout, the residual connection and LayerNorm.
class Sublayer {
 public:
  virtual ~Sublayer() = default;

  virtual int64_t width() const = 0;  // the columns of what forward() and step() return
  // If false, the result is d_model wide, and the Stack adds it to the residual stream as it is.
  virtual bool needs_output_projection() const { return true; }

  // Returns [tokens, width()] for `x`, [tokens, d_model], which holds whole sentences end to end.
  virtual at::Tensor forward(const LayerContext& context, ops::Shared& x) const = 0;

  // forward() for one step of a search: `x` is [hypotheses, d_model], the newest token of each
  // hypothesis. A sub-layer that looks at earlier target tokens must override this, and keep what
  // it needs of them in the DecoderState.
  virtual at::Tensor step(const LayerContext& context, ops::Shared& x,
                          DecoderState& /*state*/) const {
    return forward(context, x);
  }
};

// The sub-layers that model.decoder_kind can put in the place of the decoder's self-attention.
using DecoderKinds = Registry<Sublayer, const SublayerSetup&>;

}  // namespace attend
