#pragma once

#include "model/layers/sublayer.h"

namespace attend {

// Called during backward, with falling offsets into the flat buffers: all gradients from `offset`
// on are complete, and can travel to the other ranks while backward does the earlier layers.
using GradientsReady = std::function<void(int64_t offset)>;

// Returns x, with a hook: when backward reaches x, it calls ready(offset).
at::Tensor announce_gradients(int64_t offset, const at::Tensor& x, const GradientsReady& ready);

// The encoder or the decoder: embeddings and positions, and then N layers of the same sub-layers.
class Stack {
 public:
  struct SublayerKind {
    std::string name;  // part of its tensors' names, such as "self_attention"
    std::function<std::unique_ptr<Sublayer>(const SublayerSetup&)> make;
  };
  struct Design {
    Side side;
    Parameter embedding;
    TokenId start = kNoToken;  // the token embedded for an input of kNoToken: TokenSpace::start
    int64_t layers;
    std::vector<SublayerKind> sublayers;  // of each layer, in order
    // True for a decoder whose encoder is trained. Backward must then pass through all the
    // decoder's layers, even frozen ones.
    bool reads_trained_stack = false;
  };
  Stack(const ModelConfig& model, Parameters& parameters, const Design& design);

  // Returns the stack's output, [tokens, d_model], for the tokens of context.input. With a `state`
  // it runs one step of a search, by Sublayer::step().
  at::Tensor run(LayerContext context, const GradientsReady& ready,
                 DecoderState* state = nullptr) const;

  // Where the stack's trained matrices begin in the flat buffers.
  int64_t first_offset() const { return layers_.front().matrices.begin; }
  // Whether autograd records the stack's output. False only for an encoder that is wholly frozen.
  bool needs_backward() const { return layers_.back().needs_backward; }
  uint32_t dropout_site() const { return dropout_site_; }  // of the embeddings

 private:
  // A sub-layer, and the figure's "Add & Norm" after it.
  struct Block {
    std::unique_ptr<Sublayer> sublayer;
    WeightAndBias output;  // projects the sub-layer's result back to d_model, if it needs that
    WeightAndBias norm;
    uint32_t dropout_site;

    at::Tensor run(LayerContext& context, const at::Tensor& x, DecoderState* state) const;
  };
  struct Layer {
    std::vector<Block> blocks;
    Range matrices;       // where the layer's trained matrices lie in the flat buffers
    bool needs_backward;  // the layer is trained, or its input depends on a trained tensor
  };

  at::Tensor embed(const LayerContext& context) const;

  const Parameters& parameters_;
  Parameter embedding_;
  Parameter learned_positions_;  // undefined with sinusoids
  TokenId start_;
  uint32_t dropout_site_;
  std::vector<Layer> layers_;
  WeightAndBias final_norm_;  // only with pre-norm
};

}  // namespace attend
