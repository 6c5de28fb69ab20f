#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/config/config_file.h"
#include "interop/files/safetensors.h"
#include "interop/transformers/layout.h"
#include "interop/transformers/transformers.h"
#include "model/parameters.h"

namespace attend {
namespace {

// The format's decoder starts from the embedding of a last piece <pad>, and it has one id for that
// on both sides. So each side gets its own tokens, filler up to the other side's size, and <pad>.
struct ExportedSide {
  int64_t own_tokens;  // without an imported <pad>
  std::vector<std::string> pieces;

  ExportedSide(const WholeModel& model, Side side) {
    const BothSides<int64_t> own = model.sizes_without_pad();
    own_tokens = own[side];
    pieces = model.vocabularies[side].pieces();
    pieces.resize(own_tokens);
    std::ranges::replace(pieces, kPadPiece, marian::kRenamedPad);
    while (std::ssize(pieces) < own[other(side)])
      pieces.push_back(fmt::format("{}{}>", marian::kFillerPiece, pieces.size()));
    pieces.emplace_back(kPadPiece);
  }

  // A table or a bias, with `filler` in the new rows.
  at::Tensor with_all_rows(const at::Tensor& stored, float filler) const {
    Shape shape = stored.sizes().vec();
    shape.front() = std::ssize(pieces) - stored.size(0);
    return at::cat({stored.slice(0, 0, own_tokens), stored.new_full(shape, filler),
                    stored.slice(0, own_tokens)});
  }
};

// Tags such as "<BT>". Their tokenizer knows a language's tag by its form alone.
std::vector<std::string> markers_of(const Vocabularies& vocabularies) {
  std::vector<std::string> markers;
  for (TokenId id = 0; const std::string& piece : vocabularies.source().pieces()) {
    if (vocabularies.is_tag(id++) && !piece.starts_with(">>")) markers.push_back(piece);
  }
  return markers;
}

std::string_view class_of(NormPlace norm) {
  return norm == NormPlace::kPost ? "MarianMTModel" : "PegasusForConditionalGeneration";
}

// For the class that has its norms at `norm`.
void check_exportable(const WholeModel& whole, NormPlace norm) {
  const ModelConfig& model = whole.config.model;
  const Vocabularies& vocabularies = whole.vocabularies;
  const Vocabulary::Parts& source = vocabularies.source().parts();
  std::vector<std::string> reasons = settings_beyond_transformers(model);
  if (model.norm != norm) reasons.emplace_back("model.norm is pre (leave out --format)");
  if (vocabularies.source().is_pre_split() || vocabularies.target().is_pre_split())
    reasons.emplace_back("it has no SentencePiece model");
  if (has_a_piece_twice(ExportedSide(whole, Side::kSource).pieces) ||
      has_a_piece_twice(ExportedSide(whole, Side::kTarget).pieces)) {
    reasons.emplace_back("its vocabulary has a piece twice");
  }
  // Their tokenizer takes the ids of these from the source's vocabulary, for both sides.
  if (vocabularies.are_separate() &&
      (source.special != vocabularies.target().parts().special || !source.added_tokens.empty() ||
       !markers_of(vocabularies).empty())) {
    reasons.emplace_back(
        "only one of its two vocabularies has a tag such as <BT> or an added token, or their </s> "
        "or <unk> differ");
  }
  if (reasons.empty()) return;
  throw InputError("a {} cannot express this model: {}. --format safetensors takes any model",
                   class_of(norm), fmt::join(reasons, "; "));
}

NamedTensors exported_weights(const WholeModel& whole) {
  const ModelConfig& model = whole.config.model;
  const at::Tensor order = marian::channel_order(model.d_model);
  NamedTensors weights;
  for (const auto& [ours, theirs, axis] : marian::counterparts(model)) {
    const at::Tensor tensor = marian::with_full_heads(ours, whole.weights.at(ours), model);
    weights[theirs] = marian::with_channels(order, tensor, axis);
  }
  // Pegasus expects to find the table, and MarianMTModel would compute the paper's.
  if (model.has_imported_sinusoids() ||
      (model.norm == NormPlace::kPre && model.positions == Positions::kSinusoidal)) {
    for (const char* stack : {"encoder", "decoder"}) {
      weights[marian::positions_of(stack)] =
          marian::sinusoids(model.max_positions, model.d_model, model.positions);
    }
  }
  const ExportedSide target(whole, Side::kTarget);
  at::Tensor& embedding =
      weights[model.has_source_table() ? marian::kDecoderEmbedding : marian::kEmbedding];
  const at::Tensor bias =
      model.output_bias ? whole.weights.at(kOutputBias) : at::zeros({embedding.size(0)});
  embedding = target.with_all_rows(embedding, 0);
  weights[marian::kOutputBias] = target.with_all_rows(bias, marian::kAddedPadBias).unsqueeze(0);
  if (model.has_source_table()) {
    at::Tensor& of_source = weights[marian::kEncoderEmbedding];
    of_source = ExportedSide(whole, Side::kSource).with_all_rows(of_source, 0);
  }
  return weights;
}

void check_marians_limits(const ModelConfig& model, Guard guard) {
  if (model.norm == NormPlace::kPre) return;
  if (model.pad_token == PadToken::kStart) {
    guard.refuse(
        "CTranslate2 would translate otherwise, since this model's decoder does not start from "
        "zero. Serve it with transformers, which agrees with attend");
  }
  if (model.positions != Positions::kSinusoidal) {
    log::warn(
        "transformers loads this model's own positions, but its save_pretrained leaves them out");
  }
}

Json architecture_of(const Config& config, int64_t vocabulary_size) {
  const ModelConfig& model = config.model;
  const bool is_pre_norm = model.norm == NormPlace::kPre;
  return {{"model_type", is_pre_norm ? "pegasus" : "marian"},
          {"architectures", {class_of(model.norm)}},
          {"normalize_before", is_pre_norm},  // CTranslate2 reads these two
          {"normalize_embedding", false},
          {"is_encoder_decoder", true},
          {"vocab_size", vocabulary_size},
          {"decoder_vocab_size", vocabulary_size},
          {"d_model", model.d_model},
          {"encoder_layers", model.encoder_layers},
          {"decoder_layers", model.decoder_layers},
          {"encoder_attention_heads", model.heads},
          {"decoder_attention_heads", model.heads},
          {"encoder_ffn_dim", model.d_ff},
          {"decoder_ffn_dim", model.d_ff_of(Side::kTarget)},
          {"activation_function", config_to_json(config)["model"]["activation"]},
          {"dropout", model.dropout},
          {"attention_dropout", model.attention_dropout},
          {"activation_dropout", model.activation_dropout},
          {"max_position_embeddings", model.max_positions},
          {"scale_embedding", true},
          {"share_encoder_decoder_embeddings", !model.has_source_table()},
          {"tie_word_embeddings", true}};
}

void write_tokenizer(const WholeModel& model, const fs::path& folder) {
  const Vocabularies& vocabularies = model.vocabularies;
  const Vocabulary& source = vocabularies.source();
  for (const Side side : kSides) {
    if (const auto& segmenter = vocabularies[side].segmenter())
      write_file(folder / fmt::format("{}.spm", name_of(side)), segmenter->model());
    if (side == Side::kTarget && !vocabularies.are_separate()) continue;
    nlohmann::json ids;  // the ordered kind would take quadratic time
    for (int64_t id = 0; const std::string& piece : ExportedSide(model, side).pieces)
      ids[piece] = id++;
    write_file(folder / (side == Side::kSource ? "vocab.json" : "target_vocab.json"),
               ids.dump(1, ' ', /*ensure_ascii=*/true));
  }
  Json added = Json::object();
  for (const std::string& token : source.parts().added_tokens) {
    added[fmt::to_string(source.id_of(token))] = {{"content", token}, {"special", false}};
  }
  write_file(folder / "tokenizer_config.json",
             to_text({{"tokenizer_class", "MarianTokenizer"},
                      {"eos_token", source.piece(source.end_id())},
                      {"unk_token", source.piece(source.unknown_id())},
                      {"pad_token", kPadPiece},
                      {"additional_special_tokens", markers_of(vocabularies)},
                      {"added_tokens_decoder", added},
                      {"model_max_length", model.config.model.max_positions},
                      {"clean_up_tokenization_spaces", false},
                      {"separate_vocabs", vocabularies.are_separate()}}));
}

}  // namespace

std::vector<std::string> settings_beyond_transformers(const ModelConfig& model) {
  std::vector<std::string> reasons = marian::unsupported_attention(model);
  if (model.has_ssru()) reasons.emplace_back("model.decoder_kind is ssru");
  if (model.has_output_table())
    reasons.emplace_back("model.tied_embeddings is neither all nor target");
  if (model.has_source_table() && model.norm == NormPlace::kPre) {
    reasons.emplace_back(
        "with a table for each side (model.tied_embeddings=target), only model.norm=post exports");
  }
  if (model.start_token) reasons.emplace_back("model.start_token is set");
  return reasons;
}

void export_as_marian_mt_model(const WholeModel& model, const fs::path& folder, Guard guard) {
  check_exportable(model, NormPlace::kPost);
  export_for_transformers(model, folder, guard);
}

void export_for_transformers(const WholeModel& model, const fs::path& folder, Guard guard) {
  check_exportable(model, model.config.model.norm);
  check_marians_limits(model.config.model, guard);
  const std::vector<std::string> pieces = ExportedSide(model, Side::kTarget).pieces;
  const int64_t pad = std::ssize(pieces) - 1;
  const TokenId end = model.vocabularies.target().end_id();
  const Json special_ids{{"pad_token_id", pad},
                         {"decoder_start_token_id", pad},
                         {"eos_token_id", end},
                         {"forced_eos_token_id", end}};
  Json architecture = architecture_of(model.config, std::ssize(pieces));
  Json generation{{"num_beams", 4},
                  {"max_length", model.config.model.max_positions},
                  {"bad_words_ids", Json::array({Json::array({pad})})},
                  {"renormalize_logits", true}};
  if (model.text.tuned_alpha) generation["length_penalty"] = *model.text.tuned_alpha;
  architecture.update(special_ids);
  generation.update(special_ids);

  write_file(folder / "config.json", to_text(architecture));
  write_file(folder / "generation_config.json", to_text(generation));
  write_tokenizer(model, folder);
  write_safetensors(folder / kSafetensorsFile, exported_weights(model));
}

}  // namespace attend
