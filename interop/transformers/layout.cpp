#include "interop/transformers/layout.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <fmt/format.h>

#include "model/sinusoids.h"

namespace attend::marian {

std::vector<Counterpart> counterparts(const ModelConfig& model) {
  std::vector<Counterpart> all{
      {"embedding.weight", model.has_source_table() ? kDecoderEmbedding : kEmbedding, 1}};
  if (model.has_source_table()) all.push_back({"encoder.embedding.weight", kEncoderEmbedding, 1});
  for (const auto& [stack, layers] : {std::pair(std::string("encoder"), model.encoder_layers),
                                      {"decoder", model.decoder_layers}}) {
    if (model.positions == Positions::kLearned) {
      all.push_back({stack + ".positions.weight", positions_of(stack), 1});
    }
    if (model.norm == NormPlace::kPre) {
      for (const char* part : {"weight", "bias"}) {
        all.push_back({fmt::format("{}.final_norm.{}", stack, part),
                       fmt::format("model.{}.layer_norm.{}", stack, part), 0});
      }
    }
    for (int64_t index = 0; index < layers; ++index) {
      const std::string layer = fmt::format("{}.layers.{}.", stack, index);
      enum class Stream { kRead, kWritten };
      const auto add = [&](const std::string& ours, const std::string& theirs, Stream stream) {
        const bool writes = stream == Stream::kWritten;
        const std::string module = fmt::format("model.{}{}", layer, theirs);
        all.push_back({layer + ours + ".weight", module + ".weight", writes ? 0 : 1});
        all.push_back({layer + ours + ".bias", module + ".bias",
                       writes ? std::optional<int64_t>(0) : std::nullopt});
      };
      const auto add_attention = [&](const std::string& ours, const std::string& theirs) {
        add(ours + ".query", theirs + ".q_proj", Stream::kRead);
        add(ours + ".key", theirs + ".k_proj", Stream::kRead);
        add(ours + ".value", theirs + ".v_proj", Stream::kRead);
        add(ours + ".output", theirs + ".out_proj", Stream::kWritten);
        add(ours + ".norm", theirs + "_layer_norm", Stream::kWritten);
      };
      add_attention("self_attention", "self_attn");
      if (stack == "decoder") add_attention("cross_attention", "encoder_attn");
      add("feed_forward.inner", "fc1", Stream::kRead);
      add("feed_forward.output", "fc2", Stream::kWritten);
      add("feed_forward.norm", "final_layer_norm", Stream::kWritten);
    }
  }
  return all;
}

at::Tensor with_channels(const at::Tensor& order, const at::Tensor& tensor,
                         std::optional<int64_t> axis) {
  if (axis == kBothAxes) return tensor.index_select(0, order).index_select(1, order);
  return axis ? tensor.index_select(*axis, order) : tensor;
}

NamedTensors take_counterparts(ForeignTensors& foreign, const std::vector<Counterpart>& all,
                               int64_t d_model) {
  const at::Tensor order = channel_order(d_model).argsort();
  NamedTensors weights;
  for (const auto& [ours, theirs, axis] : all) {
    Shape shape(ours.ends_with("bias") || ours.ends_with("norm.weight") ? 1 : 2, -1);
    if (axis == kBothAxes) {
      shape = {d_model, d_model};
    } else if (axis) {
      shape[*axis] = d_model;
    }
    weights[ours] = with_channels(order, foreign.take(theirs, shape), axis);
  }
  return weights;
}

at::Tensor with_full_heads(const std::string& name, const at::Tensor& tensor,
                           const ModelConfig& model) {
  const int64_t size = model.d_model / model.heads;
  const auto widened = [&](int64_t axis) {
    const at::Tensor heads = tensor.movedim(axis, -1).unflatten(-1, {model.heads, -1});
    return at::constant_pad_nd(heads, {0, size - heads.size(-1)}).flatten(-2).movedim(-1, axis);
  };
  const auto is = [&](const char* part) { return name.find(part) != std::string::npos; };
  if (is(".query.")) return widened(0).mul(std::sqrt(1.0 * size / model.key_size()));
  if (is(".key.") || is(".value.")) return widened(0);
  return is("attention.output.weight") ? widened(1) : tensor;
}

std::vector<std::string> unsupported_attention(const ModelConfig& model) {
  std::vector<std::string> reasons;
  if (model.d_model % model.heads != 0) {
    reasons.emplace_back("model.heads does not divide d_model");
  }
  if (model.decoder_kind != kAttentionKind && !model.has_ssru())
    reasons.emplace_back("model.decoder_kind is set");
  if (model.rotary) reasons.emplace_back("model.rotary is set");
  if (model.qk_norm != QkNorm::kOff) reasons.emplace_back("model.qk_norm is set");
  if (model.attention_window > 0) reasons.emplace_back("model.attention_window is set");
  for (const auto& [key, size] :
       {std::pair("d_k", model.key_size()), {"d_v", model.value_size()}}) {
    if (size * model.heads <= model.d_model) continue;
    reasons.push_back(fmt::format("model.{} is more than d_model / heads", key));
  }
  return reasons;
}

at::Tensor channel_order(int64_t d_model) {
  return at::cat({at::arange(0, d_model, 2), at::arange(1, d_model, 2)});
}

std::string positions_of(std::string_view stack) {
  return fmt::format("model.{}.embed_positions.weight", stack);
}

at::Tensor sinusoids(int64_t positions, int64_t d_model, Positions kind) {
  const at::Tensor table =
      Sinusoids(d_model, kind).table(positions, at::kCPU).slice(0, 0, positions);
  return table.index_select(1, channel_order(d_model));
}

}  // namespace attend::marian
