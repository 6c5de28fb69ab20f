#include "interop/marian/layout.h"

#include <fmt/format.h>

namespace attend::marian {

std::vector<Counterpart> npz_counterparts(const ModelConfig& model) {
  const bool is_pre_norm = model.norm == NormPlace::kPre;
  std::vector<Counterpart> all;
  const auto add_norm = [&](const std::string& ours, const std::string& theirs,
                            const char* suffix) {
    all.push_back({ours + ".weight", theirs + "_ln_scale" + suffix, 0});
    all.push_back({ours + ".bias", theirs + "_ln_bias" + suffix, 0});
  };
  // A sub-layer's projections are pairs of our name and their letter. The last writes to the
  // stream.
  using Projections = std::vector<std::pair<std::string, char>>;
  const auto add_sublayer = [&](const std::string& ours, const std::string& theirs,
                                const Projections& projections, const char* norm) {
    for (const auto& [name, letter] : projections) {
      const bool writes = name == "output";
      all.push_back({fmt::format("{}.{}.weight", ours, name), fmt::format("{}_W{}", theirs, letter),
                     writes ? 0 : 1});
      all.push_back({fmt::format("{}.{}.bias", ours, name), fmt::format("{}_b{}", theirs, letter),
                     writes ? std::optional<int64_t>(0) : std::nullopt});
    }
    add_norm(ours + ".norm", theirs + norm, is_pre_norm ? "_pre" : "");
  };
  const Projections attention{{"query", 'q'}, {"key", 'k'}, {"value", 'v'}, {"output", 'o'}};
  for (const auto& [stack, layers] : {std::pair(std::string("encoder"), model.encoder_layers),
                                      {"decoder", model.decoder_layers}}) {
    for (int64_t index = 0; index < layers; ++index) {
      const std::string ours = fmt::format("{}.layers.{}.", stack, index);
      const std::string theirs = fmt::format("{}_l{}_", stack, index + 1);
      if (stack == "decoder" && model.has_ssru()) {
        all.push_back({ours + "ssru.cell.weight", theirs + "rnn_W", kBothAxes});
        all.push_back({ours + "ssru.forget.weight", theirs + "rnn_Wf", kBothAxes});
        all.push_back({ours + "ssru.forget.bias", theirs + "rnn_bf", 0});
        add_norm(ours + "ssru.norm", theirs + (is_pre_norm ? "rnn" : "rnn_ffn"),
                 is_pre_norm ? "_pre" : "");
      } else {
        add_sublayer(ours + "self_attention", theirs + "self", attention, "_Wo");
      }
      if (stack == "decoder")
        add_sublayer(ours + "cross_attention", theirs + "context", attention, "_Wo");
      add_sublayer(ours + "feed_forward", theirs + "ffn", {{"inner", '1'}, {"output", '2'}},
                   "_ffn");
    }
    if (is_pre_norm) add_norm(stack + ".final_norm", stack + "_top", "");
  }
  return all;
}

}  // namespace attend::marian
