#pragma once

#include "model/layers/sublayer.h"

namespace attend {

// Called during backward, with falling offsets into the flat buffers: all gradients from `offset`
// on are complete, and can travel to the other ranks while backward does the earlier layers.
using GradientsReady = std::function<void(int64_t offset)>;

// Returns x. When backward gets here, it calls ready(offset).
at::Tensor announce_gradients(int64_t offset, const at::Tensor& x, const GradientsReady& ready);

// The encoder or the decoder: embeddings and positions, and then N layers of the same sub-layers.
class Stack {
 public:
  struct SublayerKind {
    std::string name;  // in the names of its tensors
    std::function<std::unique_ptr<Sublayer>(const SublayerSetup&)> make;
  };
  struct Design {
    Side side;
    Parameter embedding;
    TokenId start = kNoToken;  // what an input of kNoToken stands for: see TokenSpace
    int64_t layers;
    std::vector<SublayerKind> sublayers;
    bool reads_trained_stack = false;  // so backward must pass through all layers, even frozen ones
  };
  Stack(const ModelConfig& model, Parameters& parameters, const Design& design);

  // [tokens, d_model], for the tokens of context.input. With a `state` it is one step of a search.
  at::Tensor run(LayerContext context, const GradientsReady& ready,
                 DecoderState* state = nullptr) const;

  int64_t first_offset() const { return layers_.front().matrices.begin; }
  bool needs_backward() const { return layers_.back().needs_backward; }
  uint32_t dropout_site() const { return dropout_site_; }  // of the embeddings

 private:
  // A sub-layer, and the figure's "Add & Norm" after it.
  struct Block {
    std::unique_ptr<Sublayer> sublayer;
    WeightAndBias output;
    WeightAndBias norm;
    uint32_t dropout_site;

    at::Tensor run(LayerContext& context, const at::Tensor& x, DecoderState* state) const;
  };
  struct Layer {
    std::vector<Block> blocks;
    Range matrices;       // where its trained ones lie in the flat buffers
    bool needs_backward;  // it is trained, or something that its input was computed from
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
