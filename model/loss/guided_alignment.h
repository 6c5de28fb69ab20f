#pragma once

#include "model/loss/loss_term.h"

namespace attend {

// Chen et al. 2016: the cross-entropy between one head's attention over the source and a token's
// link. As in Marian, it is the first head of the last decoder layer.
class GuidedAlignment : public LossTerm {
 public:
  static AlignmentHeads head_of(const ModelConfig& model) {
    return {.layer = model.decoder_layers - 1, .count = 1};
  }

  explicit GuidedAlignment(const ModelConfig& model) : head_(head_of(model)) {}

  std::string name() const override { return "alignment"; }
  std::vector<std::string> side_arrays() const override { return {kAlignmentArray}; }
  std::optional<AlignmentHeads> alignment_heads() const override { return head_; }

  at::Tensor token_losses(const Predictions& chunk) const override {
    constexpr double kLeastWeight = 1e-6;
    const at::Tensor links = chunk.part_of(chunk.inputs.side_array(kAlignmentArray));
    const at::Tensor places = links.sub(1).clamp_min(0).to(at::kLong).unsqueeze(1);
    const at::Tensor weights = chunk.part_of(chunk.forward.alignment).gather(1, places).squeeze(1);
    return weights.add(kLeastWeight).log().neg().masked_fill(links.eq(0), 0);
  }

 private:
  AlignmentHeads head_;
};

}  // namespace attend
