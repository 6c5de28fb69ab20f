#include "interop/marian_layout.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <fmt/format.h>

#include "model/sinusoids.h"

namespace attend::marian {

std::vector<Counterpart> counterparts(const ModelConfig& model) {
  std::vector<Counterpart> all{{"embedding.weight", kEmbedding, 1}};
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

at::Tensor channel_order(int64_t d_model) {
  return at::cat({at::arange(0, d_model, 2), at::arange(1, d_model, 2)});
}

std::string positions_of(std::string_view stack) {
  return fmt::format("model.{}.embed_positions.weight", stack);
}

at::Tensor sinusoids(int64_t positions, int64_t d_model) {
  const at::Tensor table = Sinusoids(d_model).table(positions, at::kCPU).slice(0, 0, positions);
  return table.index_select(1, channel_order(d_model));
}

}  // namespace attend::marian
