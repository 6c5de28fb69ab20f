#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/zeros.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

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

// The format's decoder starts from the embedding of a last piece <pad>. Only imported models have
// one.
bool lacks_pad(const WholeModel& model) {
  return model.config.model.pad_token == PadToken::kNone;
}

std::vector<std::string> exported_pieces(const WholeModel& model) {
  std::vector<std::string> pieces = model.vocabularies.target().pieces();
  if (lacks_pad(model)) {
    std::ranges::replace(pieces, kPadPiece, marian::kRenamedPad);
    pieces.emplace_back(kPadPiece);
  }
  return pieces;
}

std::string_view class_of(NormPlace norm) {
  return norm == NormPlace::kPost ? "MarianMTModel" : "PegasusForConditionalGeneration";
}

// For the class that has its norms at `norm`.
void check_exportable(const WholeModel& whole, NormPlace norm) {
  const ModelConfig& model = whole.config.model;
  const std::vector<std::string> pieces = exported_pieces(whole);
  std::vector<std::string> reasons = settings_beyond_transformers(model);
  if (model.norm != norm) reasons.emplace_back("model.norm is pre (leave out --format)");
  if (whole.vocabularies.target().is_pre_split())
    reasons.emplace_back("it has no SentencePiece model");
  if (std::set(pieces.begin(), pieces.end()).size() != pieces.size()) {
    reasons.emplace_back("its vocabulary has a piece twice");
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
    weights[theirs] = axis ? tensor.index_select(*axis, order) : tensor;
  }
  // Pegasus expects to find the table, and MarianMTModel would compute the paper's.
  if (model.has_peers_sinusoids() ||
      (model.norm == NormPlace::kPre && model.positions == Positions::kSinusoidal)) {
    for (const char* stack : {"encoder", "decoder"}) {
      weights[marian::positions_of(stack)] =
          marian::sinusoids(model.max_positions, model.d_model, model.positions);
    }
  }
  at::Tensor bias = model.output_bias ? whole.weights.at(kOutputBias)
                                      : at::zeros({whole.vocabularies.target().size()});
  if (lacks_pad(whole)) {
    at::Tensor& embedding = weights[marian::kEmbedding];
    embedding = at::constant_pad_nd(embedding, {0, 0, 0, 1}, 0);
    bias = at::constant_pad_nd(bias, {0, 1}, marian::kAddedPadBias);
  }
  weights[marian::kOutputBias] = bias.unsqueeze(0);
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
          {"share_encoder_decoder_embeddings", true},
          {"tie_word_embeddings", true}};
}

void write_tokenizer(const WholeModel& model, const std::vector<std::string>& pieces,
                     const fs::path& folder) {
  const Vocabularies& vocabularies = model.vocabularies;
  nlohmann::json ids;  // the ordered kind would take quadratic time
  for (size_t id = 0; id < pieces.size(); ++id) ids[pieces[id]] = id;
  write_file(folder / "vocab.json", ids.dump(1, ' ', /*ensure_ascii=*/true));
  for (const Side side : kSides) {
    if (const auto& segmenter = vocabularies[side].segmenter()) {
      write_file(folder / fmt::format("{}.spm", name_of(side)), segmenter->model());
    }
  }
  std::vector<std::string> markers;  // their tokenizer knows a language's tag by its form alone
  for (TokenId id = 0; id < vocabularies.target().size(); ++id) {
    if (vocabularies.is_tag(id) && !pieces[id].starts_with(">>")) markers.push_back(pieces[id]);
  }
  Json added = Json::object();
  for (const std::string& token : vocabularies.source().parts().added_tokens) {
    added[ids[token].dump()] = {{"content", token}, {"special", false}};
  }
  write_file(folder / "tokenizer_config.json",
             to_text({{"tokenizer_class", "MarianTokenizer"},
                      {"eos_token", pieces[vocabularies.target().end_id()]},
                      {"unk_token", pieces[vocabularies.target().unknown_id()]},
                      {"pad_token", kPadPiece},
                      {"additional_special_tokens", markers},
                      {"added_tokens_decoder", added},
                      {"model_max_length", model.config.model.max_positions},
                      {"clean_up_tokenization_spaces", false},
                      {"separate_vocabs", false}}));
}

}  // namespace

std::vector<std::string> settings_beyond_transformers(const ModelConfig& model) {
  std::vector<std::string> reasons = marian::attention_beyond_them(model);
  if (model.tied_embeddings != TiedEmbeddings::kAll)
    reasons.emplace_back("model.tied_embeddings is not all");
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
  const std::vector<std::string> pieces = exported_pieces(model);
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
  architecture.update(special_ids);
  generation.update(special_ids);

  write_file(folder / "config.json", to_text(architecture));
  write_file(folder / "generation_config.json", to_text(generation));
  write_tokenizer(model, pieces, folder);
  write_safetensors(folder / kSafetensorsFile, exported_weights(model));
}

}  // namespace attend
