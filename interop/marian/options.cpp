#include "interop/marian/options.h"

#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <array>
#include <sstream>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/config/config_file.h"
#include "core/config/yaml_file.h"

namespace attend {

MarianOptions::MarianOptions(const std::string& yaml, const fs::path& origin) {
  const std::vector<YAML::Node> documents = parse_yaml(yaml, origin);
  if (documents.empty() || !documents.front().IsMap())
    throw InputError("{} holds no options of Marian's", origin);
  for (const auto& entry : documents.front()) {
    std::vector<std::string>& values = values_[entry.first.Scalar()];
    if (entry.second.IsScalar()) values = {entry.second.Scalar()};
    if (!entry.second.IsSequence()) continue;
    for (const YAML::Node& item : entry.second) values.push_back(item.Scalar());
  }
}

std::vector<std::string> MarianOptions::list(const std::string& key) const {
  return values_.contains(key) ? values_.at(key) : std::vector<std::string>();
}

std::string MarianOptions::get(const std::string& key, const std::string& otherwise) const {
  return values_.contains(key) ? fmt::to_string(fmt::join(list(key), " ")) : otherwise;
}

std::string MarianOptions::steps(const std::string& key) const {
  std::string letters = get(key);
  std::erase(letters, 'd');
  return letters;
}

bool MarianOptions::is_after_1_12_0() const {
  std::istringstream text(get("version"));  // "v1.12.42 b7be0e964 2025-05-24"
  std::array<int, 3> version{};
  for (int& number : version) text.ignore() >> number;
  return !text || version > std::array{1, 12, 0};
}

std::vector<std::string> options_beyond_attend(const MarianOptions& options) {
  std::vector<std::string> reasons;
  const auto expect = [&](const std::string& key, const std::vector<std::string>& allowed) {
    if (std::ranges::count(allowed, options.get(key, allowed.front())) > 0) return;
    reasons.push_back(
        fmt::format("{} is '{}', not '{}'", key, options.get(key), fmt::join(allowed, "' or '")));
  };
  expect("type", {"transformer"});
  expect("transformer-decoder-autoreg", {"self-attention", "rnn"});
  if (options.has_rnn()) {
    if (options.get("dec-cell") != "ssru") reasons.emplace_back("dec-cell is not 'ssru'");
    expect("layer-normalization", {"false"});
  }
  expect("transformer-ffn-activation", {"swish", "relu", "gelu"});
  expect("transformer-ffn-depth", {"2"});
  expect("transformer-decoder-ffn-depth", {"0", "2"});
  expect("transformer-attention-mask", {"default"});
  expect("transformer-tied-layers", {""});
  expect("transformer-postprocess-emb", {"d", ""});
  for (const char* key : {"lemma-dim-emb", "factors-dim-emb"}) expect(key, {"0", ""});
  for (const char* key :
       {"right-left", "ulr", "transformer-no-projection", "transformer-no-affine",
        "transformer-no-bias", "transformer-pool", "transformer-train-positions",
        "transformer-train-position-embeddings", "transformer-disable-position-embeddings"}) {
    expect(key, {"false"});
  }
  const bool is_pre_norm = options.steps("transformer-preprocess") == "n";
  expect("transformer-preprocess", {"", "d", "n", "dn", "nd"});
  expect("transformer-postprocess",
         is_pre_norm ? std::vector<std::string>{"da", "a"} : std::vector<std::string>{"dan", "an"});
  if (is_pre_norm && !options.is_after_1_12_0()) {
    reasons.emplace_back("the pre-norm of so old a Marian may leave keys and values unnormalized");
  }
  if (options.steps("transformer-postprocess-top") != (is_pre_norm ? "n" : "")) {
    reasons.emplace_back("transformer-postprocess-top must be 'n' with pre-norm, and else empty");
  }
  return reasons;
}

Config config_of_options(const MarianOptions& options, const fs::path& file) {
  const std::string decoder_d_ff = options.get("transformer-decoder-dim-ffn", "0");
  const Json model{
      {"encoder_layers", options.get("enc-depth")},
      {"decoder_layers", options.get("dec-depth")},
      {"d_model", options.get("dim-emb")},
      {"d_ff", options.get("transformer-dim-ffn", "2048")},
      {"decoder_d_ff", decoder_d_ff == "0" ? "auto" : decoder_d_ff},
      {"heads", options.get("transformer-heads", "8")},
      {"decoder_kind", options.has_rnn() ? kSsruKind : kAttentionKind},
      {"positions", "marian"},
      {"norm", options.steps("transformer-preprocess") == "n" ? "pre" : "post"},
      {"activation",
       options.approximates_gelu() ? "swish" : options.get("transformer-ffn-activation", "swish")}};
  return config_from_json({{"model", model}}, file);
}

}  // namespace attend
