#include <ATen/ops/tensor.h>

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

bool has_two_vocabularies(const Json& tokenizer) {
  return tokenizer.value("separate_vocabs", Json()) == true;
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
  for (const char* key : {"scale_embedding", "tie_word_embeddings", "static_position_embeddings"}) {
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
  if (json.value("share_encoder_decoder_embeddings", true) && has_two_vocabularies(tokenizer)) {
    reasons.emplace_back("its tokenizer has separate_vocabs, and the model one table for both");
  }
  if (is_pre_norm(json)) expect("share_encoder_decoder_embeddings", true);
  refuse_model(file, reasons);
}

Config imported_config(const Json& json, const fs::path& file) {
  const Json model{
      {"encoder_layers", json["encoder_layers"]},
      {"decoder_layers", json["decoder_layers"]},
      {"d_model", json["d_model"]},
      {"d_ff", json["encoder_ffn_dim"]},
      {"decoder_d_ff", json["decoder_ffn_dim"]},
      {"heads", json["encoder_attention_heads"]},
      {"norm", is_pre_norm(json) ? "pre" : "post"},
      {"activation", json["activation_function"]},
      {"tied_embeddings", json.value("share_encoder_decoder_embeddings", true) ? "all" : "target"},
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

// Returns whether the model needs its <pad>. One that export added has no effect, and is left out
// again, as is a bias of zeros.
bool settle_pad(int64_t pad, ModelConfig& model, NamedTensors& weights) {
  const at::Tensor bias = weights[kOutputBias][pad];
  if (bias.item<float>() == -INFINITY) bias.fill_(marian::kAddedPadBias);
  model.pad_token = weights["embedding.weight"][pad].any().item<bool>() ? PadToken::kStart
                    : bias.item<float>() == marian::kAddedPadBias       ? PadToken::kNone
                                                                        : PadToken::kUnused;
  return model.pad_token != PadToken::kNone;
}

// Takes export's filler and <pad> out of `pieces`, and out of those `tables` that exist. A <pad>
// that is kept becomes the last piece, also after added tokens.
void keep_rows_in_use(bool keeps_pad, std::vector<std::string>& pieces,
                      const std::vector<std::string>& tables, NamedTensors& weights) {
  std::vector<int64_t> rows;
  for (int64_t id = 0; id < std::ssize(pieces); ++id) {
    if (pieces[id] != kPadPiece && !pieces[id].starts_with(marian::kFillerPiece))
      rows.push_back(id);
  }
  if (keeps_pad) rows.push_back(std::ranges::find(pieces, kPadPiece) - pieces.begin());
  const std::vector<std::string> all = std::exchange(pieces, {});
  for (const int64_t id : rows)
    pieces.push_back(all[id] == marian::kRenamedPad && !keeps_pad ? std::string(kPadPiece)
                                                                  : all[id]);
  for (const std::string& name : tables) {
    if (weights.contains(name)) weights[name] = weights[name].index_select(0, at::tensor(rows));
  }
}

Vocabularies imported_vocabularies(const fs::path& folder,
                                   const BothSides<std::vector<std::string>>& pieces,
                                   const std::string& end,
                                   const std::vector<std::string>& added_tokens,
                                   const Json& tokenizer, Guard guard) {
  const bool are_separate = has_two_vocabularies(tokenizer);
  const Json unknown = tokenizer.value("unk_token", Json("<unk>"));
  BothSides<Vocabulary::Parts> sides{{.pieces = pieces.source, .added_tokens = added_tokens},
                                     {.pieces = pieces.target}};
  for (const Side side : kSides) {
    const fs::path table =
        folder / (are_separate && side == Side::kTarget ? "target_vocab.json" : "vocab.json");
    const auto id_of = [&](const std::string& piece) {
      const auto found = std::ranges::find(pieces[side], piece);
      if (found == pieces[side].end() || piece == kPadPiece)
        throw InputError("{} has no piece {}", table, piece);
      return static_cast<TokenId>(found - pieces[side].begin());
    };
    sides[side].special = {.end = id_of(end),
                           .unknown = id_of(unknown.is_object() ? unknown.at("content") : unknown)};
    const fs::path file = folder / fmt::format("{}.spm", name_of(side));
    const Segmenter& segmenter = sides[side].segmenter.emplace(read_file(file), file);
    check_segmenter_fits(segmenter, file, pieces[side], table, guard);
    // transformers cuts a language's tag off before SentencePiece can put a word's mark before it.
    std::ranges::copy_if(
        pieces[side], std::back_inserter(sides[side].added_tokens), [&](const std::string& piece) {
          return side == Side::kSource && piece.starts_with(">>") && has_form_of_tag(piece) &&
                 segmenter.has_piece(piece) && std::ranges::count(added_tokens, piece) == 0;
        });
  }
  if (!are_separate) sides.target.added_tokens = sides.source.added_tokens;
  return {Vocabulary(sides.source), Vocabulary(sides.target),
          are_separate ? Vocabularies::Tables::kSeparate : Vocabularies::Tables::kShared};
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
    const bool are_separate = has_two_vocabularies(tokenizer);
    const Json& size = architecture["vocab_size"];
    BothSides<std::vector<std::string>> pieces;
    pieces.source = pieces.target = pieces_by_id(ids, size, folder / "vocab.json");
    if (are_separate) {
      const fs::path of_target = folder / "target_vocab.json";
      ids = read_ids(of_target);
      pieces.target = pieces_by_id(ids, architecture.value("decoder_vocab_size", size), of_target);
    }
    const int64_t pad = architecture["pad_token_id"];
    const int64_t end = architecture["eos_token_id"];
    if (ids.value(kPadPiece, nlohmann::json()) != pad || end < 0 ||
        end >= std::ssize(pieces.target) || end == pad) {
      throw InputError(
          "{}: pad_token_id must be the id that vocab.json gives {}, and eos_token_id that of "
          "another piece",
          file, kPadPiece);
    }
    const std::string end_piece = pieces.target[end];
    NamedTensors weights = read_transformers_weights(
        folder, config.model, {std::ssize(pieces.source), std::ssize(pieces.target)});
    const bool keeps_pad = settle_pad(pad, config.model, weights);
    keep_rows_in_use(keeps_pad, pieces.target, {"embedding.weight", kOutputBias}, weights);
    keep_rows_in_use(keeps_pad && !are_separate, pieces.source, {"encoder.embedding.weight"},
                     weights);
    config.model.output_bias = weights[kOutputBias].any().item<bool>();
    if (!config.model.output_bias) weights.erase(kOutputBias);
    std::vector<std::string> added_tokens;
    for (const auto& entry : added.items()) added_tokens.push_back(entry.key());
    return {config,
            imported_vocabularies(folder, pieces, end_piece, added_tokens, tokenizer, guard),
            std::move(weights)};
  } catch (const Json::exception& error) {
    throw InputError("config.json or tokenizer_config.json in {} is damaged: {}", folder,
                     error.what());
  }
}

}  // namespace attend
