#include <ATen/ops/cat.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/config/config_file.h"
#include "interop/foreign_tensors.h"
#include "interop/foreign_vocabulary.h"
#include "interop/transformers/layout.h"
#include "interop/transformers/transformers.h"
#include "interop/transformers/weights.h"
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
  expect("decoder_start_token_id", json["pad_token_id"]);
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
                   {"decoder_d_ff", json["decoder_ffn_dim"]},
                   {"heads", json["encoder_attention_heads"]},
                   {"norm", is_pre_norm(json) ? "pre" : "post"},
                   {"activation", json["activation_function"]},
                   {"max_positions", json["max_position_embeddings"]},
                   {"dropout", json.value("dropout", 0.1)},
                   {"attention_dropout", json.value("attention_dropout", 0.0)},
                   {"activation_dropout", json.value("activation_dropout", 0.0)}};
  return config_from_json({{"model", model}}, file);
}

nlohmann::json read_ids(const fs::path& file) {
  auto ids =
      nlohmann::json::parse(read_file(file, kMostJsonBytes), nullptr, /*allow_exceptions=*/false);
  if (!ids.is_object()) throw InputError("{} is damaged: it is not a JSON object", file);
  return ids;
}

// Those of add_tokens(), with their ids, which transformers keeps in either or both of two files.
// The special tokens that vocab.json has are listed there too, and are left out here.
nlohmann::json read_added_tokens(const fs::path& folder, const Json& tokenizer,
                                 const nlohmann::json& ids) {
  const fs::path file = folder / "added_tokens.json";
  nlohmann::json added = nlohmann::json::object();
  const nlohmann::json listed = fs::exists(file) ? read_ids(file) : added;
  for (const auto& [token, id] : listed.items()) {
    if (!ids.contains(token)) added[token] = id;
  }
  const Json described = tokenizer.value("added_tokens_decoder", Json::object());
  for (const auto& [id, entry] : described.items()) {
    const std::string token = entry.at("content");
    if (!ids.contains(token) || !entry.value("special", true))
      added[token] = nlohmann::json::parse(id);
  }
  return added;
}

std::vector<std::string> pieces_by_id(const nlohmann::json& ids, int64_t size,
                                      const fs::path& file) {
  if (std::ssize(ids) != size || size < 3 || size > kLargestVocabulary) {
    throw InputError(
        "{} has {} pieces with any added tokens, but must have vocab_size ({}), from 3 to {}", file,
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
  return pieces;
}

// Added tokens come after <pad>, and attend has that last.
void move_pad_to_end(int64_t pad, std::vector<std::string>& pieces, NamedTensors& weights) {
  std::rotate(pieces.begin() + pad, pieces.begin() + pad + 1, pieces.end());
  for (const char* name : {"embedding.weight", kOutputBias}) {
    const at::Tensor rows = weights[name];
    weights[name] =
        at::cat({rows.slice(0, 0, pad), rows.slice(0, pad + 1), rows.slice(0, pad, pad + 1)});
  }
}

Vocabularies imported_vocabulary(const fs::path& folder, std::vector<std::string> pieces,
                                 const std::string& end, std::vector<std::string> added_tokens,
                                 const Json& tokenizer, Guard guard) {
  const auto id_of = [&](const std::string& piece) {
    const auto found = std::ranges::find(pieces, piece);
    if (found == pieces.end() || piece == kPadPiece)
      throw InputError("{} has no piece {}", folder / "vocab.json", piece);
    return static_cast<TokenId>(found - pieces.begin());
  };
  const Json token = tokenizer.value("unk_token", Json("<unk>"));
  const SpecialIds special{.end = id_of(end),
                           .unknown = id_of(token.is_object() ? token.at("content") : token)};
  BothSides<std::optional<Segmenter>> segmenters;
  for (const Side side : kSides) {
    const fs::path file = folder / fmt::format("{}.spm", name_of(side));
    const Segmenter& segmenter = segmenters[side].emplace(read_file(file), file);
    check_segmenter_fits(segmenter, file, pieces, folder / "vocab.json", guard);
    // transformers cuts a language's tag off before SentencePiece can put a word's mark before it.
    std::ranges::copy_if(pieces, std::back_inserter(added_tokens), [&](const std::string& piece) {
      return side == Side::kSource && piece.starts_with(">>") && has_form_of_tag(piece) &&
             segmenter.has_piece(piece) && std::ranges::count(added_tokens, piece) == 0;
    });
  }
  const auto of = [&](Side side) {
    return Vocabulary({pieces, special, segmenters[side], added_tokens});
  };
  return {of(Side::kSource), of(Side::kTarget), Vocabularies::Tables::kShared};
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

WholeModel import_from_transformers(const fs::path& folder, Guard guard) {
  const fs::path file = folder / "config.json";
  try {
    const Json architecture = read_architecture(file);
    const Json tokenizer = read_tokenizer_settings(folder);
    check_importable(architecture, tokenizer, file);
    Config config = imported_config(architecture, file);
    nlohmann::json ids = read_ids(folder / "vocab.json");
    const nlohmann::json added = read_added_tokens(folder, tokenizer, ids);
    ids.update(added);
    std::vector<std::string> pieces =
        pieces_by_id(ids, architecture["vocab_size"], folder / "vocab.json");
    const int64_t pad = architecture["pad_token_id"];
    const int64_t end = architecture["eos_token_id"];
    if (ids.value(kPadPiece, nlohmann::json()) != pad || end < 0 || end >= std::ssize(pieces) ||
        end == pad) {
      throw InputError(
          "{}: pad_token_id must be the id that vocab.json gives {}, and eos_token_id that of "
          "another piece",
          file, kPadPiece);
    }
    const std::string end_piece = pieces[end];
    NamedTensors weights = read_transformers_weights(folder, config.model, std::ssize(pieces));
    move_pad_to_end(pad, pieces, weights);
    settle_pad_and_bias(config.model, weights, pieces);
    std::vector<std::string> added_tokens;
    for (const auto& entry : added.items()) added_tokens.push_back(entry.key());
    return {config,
            imported_vocabulary(folder, std::move(pieces), end_piece, std::move(added_tokens),
                                tokenizer, guard),
            std::move(weights)};
  } catch (const Json::exception& error) {
    throw InputError("config.json or tokenizer_config.json in {} is damaged: {}", folder,
                     error.what());
  }
}

}  // namespace attend
