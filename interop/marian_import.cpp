#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/config/config_file.h"
#include "interop/foreign_tensors.h"
#include "interop/marian.h"
#include "interop/marian_layout.h"
#include "interop/marian_weights.h"
#include "model/parameters.h"

namespace attend {
namespace {

constexpr size_t kMostJsonBytes = 256 << 20;

// config.json, over the defaults of transformers' MarianConfig.
Json read_architecture(const fs::path& file) {
  if (!fs::exists(file)) {
    throw InputError("{} does not exist: give the folder of a downloaded MarianMTModel", file);
  }
  Json json{{"model_type", nullptr},
            {"vocab_size", 58101},
            {"d_model", 1024},
            {"encoder_layers", 12},
            {"decoder_layers", 12},
            {"encoder_attention_heads", 16},
            {"decoder_attention_heads", 16},
            {"encoder_ffn_dim", 4096},
            {"decoder_ffn_dim", 4096},
            {"activation_function", "gelu"},
            {"max_position_embeddings", 1024},
            {"scale_embedding", false},
            {"pad_token_id", 58100},
            {"eos_token_id", 0}};
  json.update(parse_json(read_file(file, kMostJsonBytes), file));
  if (json["activation_function"] == "silu") json["activation_function"] = "swish";
  return json;
}

Json read_tokenizer_settings(const fs::path& folder) {
  const fs::path file = folder / "tokenizer_config.json";
  return fs::exists(file) ? parse_json(read_file(file, kMostJsonBytes), file) : Json::object();
}

bool is_pre_norm(const Json& architecture) {
  return architecture["model_type"] == "pegasus";
}

void check_importable(const Json& json, const Json& tokenizer, const fs::path& file) {
  if (json["model_type"] != "marian" && !is_pre_norm(json)) {
    throw InputError(R"({}: model_type is {}, but attend imports only "marian" and "pegasus")",
                     file, json["model_type"].dump());
  }
  std::vector<std::string> reasons;
  const auto expect = [&](const char* key, const Json& wanted) {
    if (json.value(key, wanted) == wanted) return;
    reasons.push_back(fmt::format("{} is {}, not {}", key, json[key].dump(), wanted.dump()));
  };
  for (const char* key : {"scale_embedding", "share_encoder_decoder_embeddings",
                          "tie_word_embeddings", "static_position_embeddings"}) {
    expect(key, true);
  }
  for (const char* key : {"normalize_before", "add_final_layer_norm"}) {
    expect(key, is_pre_norm(json));
  }
  expect("normalize_embedding", false);
  expect("decoder_attention_heads", json["encoder_attention_heads"]);
  expect("decoder_ffn_dim", json["encoder_ffn_dim"]);
  for (const char* key : {"pad_token_id", "decoder_start_token_id"}) {
    expect(key, json["vocab_size"].get<int32_t>() - int64_t{1});
  }
  if (const Json& name = json["activation_function"];
      name != "relu" && name != "gelu" && name != "swish") {
    reasons.push_back(
        fmt::format("activation_function is {}, not relu, gelu or swish", name.dump()));
  }
  if (tokenizer.value("separate_vocabs", Json()) == true) {
    reasons.emplace_back("its tokenizer has separate_vocabs");
  }
  refuse_model(file, reasons);
}

Config imported_config(const Json& json, const fs::path& file) {
  const Json model{{"encoder_layers", json["encoder_layers"]},
                   {"decoder_layers", json["decoder_layers"]},
                   {"d_model", json["d_model"]},
                   {"d_ff", json["encoder_ffn_dim"]},
                   {"heads", json["encoder_attention_heads"]},
                   {"norm", is_pre_norm(json) ? "pre" : "post"},
                   {"activation", json["activation_function"]},
                   {"max_positions", json["max_position_embeddings"]},
                   {"dropout", json.value("dropout", 0.1)},
                   {"attention_dropout", json.value("attention_dropout", 0.0)},
                   {"activation_dropout", json.value("activation_dropout", 0.0)}};
  return config_from_json({{"model", model}}, file);
}

std::vector<std::string> read_pieces(const fs::path& file, int64_t size) {
  const auto ids =
      nlohmann::json::parse(read_file(file, kMostJsonBytes), nullptr, /*allow_exceptions=*/false);
  if (!ids.is_object()) throw InputError("{} is damaged: it is not a JSON object", file);
  if (std::ssize(ids) != size || size < 3 || size > kLargestVocabulary) {
    throw InputError("{} has {} pieces, but must have vocab_size ({}), from 3 to {}", file,
                     ids.size(), size, kLargestVocabulary);
  }
  std::vector<std::string> pieces(size);
  std::vector<bool> is_taken(size);
  for (const auto& [piece, value] : ids.items()) {
    const int64_t id = value.is_number_integer() ? value.get<int64_t>() : -1;
    if (id < 0 || id >= size || is_taken[id]) {
      throw InputError("{}: '{}' must have an id of its own, from 0 to {}", file, piece, size - 1);
    }
    is_taken[id] = true;
    pieces[id] = piece;
  }
  if (pieces.back() != kPadPiece) {
    throw InputError("{}: the last piece must be {}", file, kPadPiece);
  }
  return pieces;
}

Vocabulary imported_vocabulary(const fs::path& folder, std::vector<std::string> pieces,
                               const Json& architecture, const Json& tokenizer) {
  const Json token = tokenizer.value("unk_token", Json("<unk>"));
  const std::string unknown = token.is_object() ? token.at("content") : token;
  const SpecialIds special{
      .end = architecture["eos_token_id"],
      .unknown = static_cast<TokenId>(std::ranges::find(pieces, unknown) - pieces.begin())};
  for (const auto& [name, id] :
       {std::pair(unknown, special.unknown), {"for eos_token_id", special.end}}) {
    if (id >= 0 && id < std::ssize(pieces) && pieces[id] != kPadPiece) continue;
    throw InputError("{} has no piece {}", folder / "vocab.json", name);
  }
  const std::unordered_set<std::string> known(pieces.begin(), pieces.end());
  Vocabulary::Segmenters segmenters;
  for (const Side side : kSides) {
    const fs::path file = folder / fmt::format("{}.spm", name_of(side));
    const std::vector<std::string> own = segmenters[side].emplace(read_file(file), file).pieces();
    const auto found =
        std::ranges::count_if(own, [&](const auto& piece) { return known.contains(piece); });
    if (2 * found < std::ssize(own)) {
      log::warn("vocab.json lacks most pieces of {}: expect poor translations", file);
    }
  }
  return {std::move(pieces), special, std::move(segmenters)};
}

// Leaves out a <pad> and a bias that do nothing, so that an exported model comes back as it was.
void settle_pad_and_bias(ModelConfig& model, NamedTensors& weights,
                         std::vector<std::string>& pieces) {
  at::Tensor& embedding = weights["embedding.weight"];
  at::Tensor& bias = weights[kOutputBias];
  model.pad_token = embedding[-1].any().item<bool>() ? PadToken::kStart : PadToken::kUnused;
  if (bias[-1].item<float>() == -INFINITY) bias[-1].fill_(marian::kAddedPadBias);
  if (model.pad_token == PadToken::kUnused && bias[-1].item<float>() == marian::kAddedPadBias) {
    model.pad_token = PadToken::kNone;
    embedding = embedding.slice(0, 0, -1);
    bias = bias.slice(0, 0, -1);
    pieces.pop_back();
    std::ranges::replace(pieces, marian::kRenamedPad, kPadPiece);
  }
  model.output_bias = bias.any().item<bool>();
  if (!model.output_bias) weights.erase(kOutputBias);
}

}  // namespace

WholeModel import_marian(const fs::path& folder) {
  const fs::path file = folder / "config.json";
  try {
    const Json architecture = read_architecture(file);
    const Json tokenizer = read_tokenizer_settings(folder);
    check_importable(architecture, tokenizer, file);
    Config config = imported_config(architecture, file);
    std::vector<std::string> pieces =
        read_pieces(folder / "vocab.json", architecture["vocab_size"]);
    NamedTensors weights = read_marian_weights(folder, config.model, std::ssize(pieces));
    settle_pad_and_bias(config.model, weights, pieces);
    return {config, imported_vocabulary(folder, std::move(pieces), architecture, tokenizer),
            std::move(weights)};
  } catch (const Json::exception& error) {
    throw InputError("config.json or tokenizer_config.json in {} is damaged: {}", folder,
                     error.what());
  }
}

}  // namespace attend
