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

// The output bias of a <pad> that export adds. The <pad> then has no probability, even in fp16.
inline constexpr float kAddedPadBias = -10'000;

// What export renames a model's own piece <pad> to, since it adds a <pad> of its own.
inline constexpr std::string_view kRenamedPad = "<unused-pad>";

// Export fills the smaller of two vocabularies up to the size of the larger, with pieces such as
// "<unused-filler-8000>".
inline constexpr std::string_view kFillerPiece = "<unused-filler-";

// One tensor's name in attend and in the other program.
struct Counterpart {
  std::string ours;
  std::string theirs;
  // The axis of size d_model that meets the residual stream, or kBothAxes.
  std::optional<int64_t> channel_axis;
};
inline constexpr int64_t kBothAxes = -1;  // of a matrix that both reads and writes that stream

// Returns `tensor` with the channels along a Counterpart's `axis` in that `order`.
at::Tensor with_channels(const at::Tensor& order, const at::Tensor& tensor,
                         std::optional<int64_t> axis);

// Every tensor but the output bias, for a model whose output projection is tied. The first is the
// target's embedding.
std::vector<Counterpart> counterparts(const ModelConfig& model);

// Takes the tensors of `all` out of `foreign`, and returns them under attend's names and in
// attend's order of channels.
NamedTensors take_counterparts(ForeignTensors& foreign, const std::vector<Counterpart>& all,
                               int64_t d_model);

// Returns attend's tensor `name` with each head d_model / heads wide, as Marian and transformers
// need. A narrower head is padded with zeros, and its queries are scaled up to make up for the
// larger sqrt(d_k). Tensors outside attention are returned as they are.
at::Tensor with_full_heads(const std::string& name, const at::Tensor& tensor,
                           const ModelConfig& model);

// Returns the reasons why neither Marian nor transformers can express the model's attention. Empty
// if they can.
std::vector<std::string> unsupported_attention(const ModelConfig& model);

// Returns int64 [d_model]: attend's channel at each of Marian's, which is 0, 2, 4, ..., 1, 3, 5,
// ... Marian's positional encoding has all sines before all cosines, and attend's alternates them.
// With the whole residual stream in this order, the two models are equal.
at::Tensor channel_order(int64_t d_model);

// The name of the table of positions in `stack`, which is "encoder" or "decoder".
std::string positions_of(std::string_view stack);
// Returns the sinusoidal encoding [positions, d_model], in Marian's order of channels.
at::Tensor sinusoids(int64_t positions, int64_t d_model, Positions kind = Positions::kSinusoidal);

}  // namespace attend::marian
