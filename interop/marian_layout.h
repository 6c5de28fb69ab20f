#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.h"

// How transformers' Marian and Pegasus name and order what attend's model has.
namespace attend::marian {

inline constexpr const char* kEmbedding = "model.shared.weight";
inline constexpr const char* kOutputBias = "final_logits_bias";  // [1, vocabulary]

// The output bias of a <pad> that export adds. It has no probability, even in fp16.
inline constexpr float kAddedPadBias = -10'000;

// A piece <pad> that the model had before export added one.
inline constexpr std::string_view kRenamedPad = "<unused-pad>";

struct Counterpart {
  std::string ours;
  std::string theirs;
  std::optional<int64_t> channel_axis;  // the one that runs along the residual stream
};

// Every tensor but the output bias.
std::vector<Counterpart> counterparts(const ModelConfig& model);

// attend's channel at each of Marian's. Marian's positions have all sines before all cosines, and
// ours alternate. With the residual stream reordered likewise, the two models are equal.
at::Tensor channel_order(int64_t d_model);

// The name of a stack's table of positions, and what it holds unless they are learned.
std::string positions_of(std::string_view stack);
at::Tensor sinusoids(int64_t positions, int64_t d_model);

}  // namespace attend::marian
