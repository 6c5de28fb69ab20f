#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/config.h"
#include "interop/foreign_tensors.h"

// How transformers' Marian and Pegasus name and order what attend's model has.
namespace attend::marian {

inline constexpr const char* kEmbedding = "model.shared.weight";
inline constexpr const char* kEncoderEmbedding = "model.encoder.embed_tokens.weight";
inline constexpr const char* kDecoderEmbedding = "model.decoder.embed_tokens.weight";
inline constexpr const char* kOutputBias = "final_logits_bias";  // [1, vocabulary]

// The output bias of a <pad> that export adds. It has no probability, even in fp16.
inline constexpr float kAddedPadBias = -10'000;

// A piece <pad> that the model had before export added one.
inline constexpr std::string_view kRenamedPad = "<unused-pad>";

// How the pieces begin with which export fills the smaller of two vocabularies up to the larger.
inline constexpr std::string_view kFillerPiece = "<unused-filler-";

struct Counterpart {
  std::string ours;
  std::string theirs;
  std::optional<int64_t> channel_axis;  // the one that runs along the residual stream
};

// Every tensor of a model whose output projection is tied, but the output bias. The first is the
// target's embedding.
std::vector<Counterpart> counterparts(const ModelConfig& model);

// Under our names, and in our order of channels.
NamedTensors take_counterparts(ForeignTensors& foreign, const std::vector<Counterpart>& all,
                               int64_t d_model);

// Their heads are always d_model / heads wide. Zeros fill a narrower one, and its queries make up
// for the larger divisor of the scores. `name` is ours.
at::Tensor with_full_heads(const std::string& name, const at::Tensor& tensor,
                           const ModelConfig& model);

// Why neither Marian nor transformers can have such attention. Empty if they can.
std::vector<std::string> attention_beyond_them(const ModelConfig& model);

// attend's channel at each of Marian's. Marian's positions have all sines before all cosines, and
// ours alternate. With the residual stream reordered likewise, the two models are equal.
at::Tensor channel_order(int64_t d_model);

// The name of a stack's table of positions, and what it holds unless they are learned.
std::string positions_of(std::string_view stack);
at::Tensor sinusoids(int64_t positions, int64_t d_model, Positions kind = Positions::kSinusoidal);

}  // namespace attend::marian
