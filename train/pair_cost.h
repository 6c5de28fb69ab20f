#pragma once

#include "core/config/config.h"
#include "data/stream/batch_plan.h"

namespace attend {

// Returns a function from a pair's token counts to the multiply-adds of its forward pass. In `base`
// a target token costs nearly twice a source token.
inline PairCost pair_cost(const ModelConfig& model, int64_t vocabulary_size) {
  return [=](TokenCounts pair) {
    const auto source = static_cast<double>(pair.source);
    const auto target = static_cast<double>(pair.target);
    const double width = model.heads * (model.key_size() + model.value_size());
    const auto attention = [&](double queries, double keys, double keys_seen) {
      return width * (model.d_model * (queries + keys) + queries * keys_seen);
    };
    const auto self_attention = [&](double tokens, double sides) {
      const double reach = model.attention_window > 0 ? model.attention_window : tokens;
      return attention(tokens, tokens, sides * std::min(reach, tokens / 2));
    };
    const auto feed_forward = [&](Side side) { return 2.0 * model.d_model * model.d_ff_of(side); };
    const double over_target =
        model.has_ssru() ? 2 * target * model.d_model * model.d_model : self_attention(target, 1);
    return model.encoder_layers *
               (self_attention(source, 2) + source * feed_forward(Side::kSource)) +
           model.decoder_layers * (over_target + attention(target, source, source) +
                                   target * feed_forward(Side::kTarget)) +
           target * model.d_model * vocabulary_size;
  };
}

}  // namespace attend
