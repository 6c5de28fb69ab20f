#pragma once

#include <vector>

#include "interop/transformers/layout.h"

// How Marian's .npz names what attend's model has. Its matrices are [in, out] where ours are
// [out, in], its vectors are rows, and its channels are in channel_order().
namespace attend::marian {

inline constexpr const char* kNpzSettings = "special:model.yml";
inline constexpr const char* kNpzOutput = "decoder_ff_logit_out_Wt";  // [vocabulary, d_model]
inline constexpr const char* kNpzOutputBias = "decoder_ff_logit_out_b";

// The target's embedding table, which is the source's too unless that has one of its own.
inline std::string target_table_of(const ModelConfig& model) {
  return model.has_source_table() ? "decoder_Wemb" : "Wemb";
}

// Every tensor but the embedding tables and the output layer. Each channel_axis is an axis of
// attend's shape, before any transposing.
std::vector<Counterpart> npz_counterparts(const ModelConfig& model);

}  // namespace attend::marian
