#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/zeros.h>
#include <fmt/ranges.h>

#include <set>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/config/config_file.h"
#include "interop/marian.h"
#include "interop/marian_layout.h"
#include "interop/safetensors.h"

namespace attend {
namespace {

// The format's decoder starts from the embedding of a last piece <pad>. Only imported models have
// one.
bool lacks_pad(const WholeModel& model) {
  return model.config.model.pad_token == PadToken::kNone;
}

std::vector<std::string> exported_pieces(const WholeModel& model) {
  std::vector<std::string> pieces(model.vocabulary.size());
  for (TokenId id = 0; id < std::ssize(pieces); ++id) pieces[id] = model.vocabulary.piece(id);
  if (lacks_pad(model)) {
    std::ranges::replace(pieces, kPadPiece, marian::kRenamedPad);
    pieces.emplace_back(kPadPiece);
  }
  return pieces;
}

void check_exportable(const WholeModel& whole, const std::vector<std::string>& pieces) {
  const ModelConfig& model = whole.config.model;
  std::vector<std::string> reasons;
  if (model.norm != NormPlace::kPost) reasons.emplace_back("model.norm is pre");
  if (model.positions != Positions::kSinusoidal) reasons.emplace_back("model.positions is learned");
  if (model.attention_window > 0) reasons.emplace_back("model.attention_window is set");
  for (const auto& [key, size] :
       {std::pair("d_k", model.key_size()), {"d_v", model.value_size()}}) {
    if (size * model.heads == model.d_model) continue;
    reasons.push_back(fmt::format("model.{} is not d_model / heads", key));
  }
  if (whole.vocabulary.is_pre_split()) reasons.emplace_back("it has no SentencePiece model");
  if (std::set(pieces.begin(), pieces.end()).size() != pieces.size()) {
    reasons.emplace_back("its vocabulary has a piece twice");
  }
  if (reasons.empty()) return;
  throw InputError(
      "a MarianMTModel cannot express this model: {}. --format safetensors takes any model",
      fmt::join(reasons, "; "));
}

NamedTensors exported_weights(const WholeModel& whole) {
  const ModelConfig& model = whole.config.model;
  const at::Tensor order = marian::channel_order(model.d_model);
  NamedTensors weights;
  for (const auto& [ours, theirs, axis] : marian::counterparts(model)) {
    const at::Tensor& tensor = whole.weights.at(ours);
    weights[theirs] = axis ? tensor.index_select(*axis, order) : tensor;
  }
  at::Tensor bias =
      model.output_bias ? whole.weights.at("embedding.bias") : at::zeros({whole.vocabulary.size()});
  if (lacks_pad(whole)) {
    at::Tensor& embedding = weights[marian::kEmbedding];
    embedding = at::constant_pad_nd(embedding, {0, 0, 0, 1}, 0);
    bias = at::constant_pad_nd(bias, {0, 1}, marian::kAddedPadBias);
  }
  weights[marian::kOutputBias] = bias.unsqueeze(0);
  return weights;
}

Json architecture_of(const Config& config, int64_t vocabulary_size) {
  const ModelConfig& model = config.model;
  return {{"model_type", "marian"},
          {"architectures", {"MarianMTModel"}},
          {"is_encoder_decoder", true},
          {"vocab_size", vocabulary_size},
          {"decoder_vocab_size", vocabulary_size},
          {"d_model", model.d_model},
          {"encoder_layers", model.encoder_layers},
          {"decoder_layers", model.decoder_layers},
          {"encoder_attention_heads", model.heads},
          {"decoder_attention_heads", model.heads},
          {"encoder_ffn_dim", model.d_ff},
          {"decoder_ffn_dim", model.d_ff},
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
  const Vocabulary& vocabulary = model.vocabulary;
  nlohmann::json ids;  // the ordered kind would take quadratic time
  for (size_t id = 0; id < pieces.size(); ++id) ids[pieces[id]] = id;
  write_file(folder / "vocab.json", ids.dump(1, ' ', /*ensure_ascii=*/true));
  for (const Side side : kSides) {
    if (const auto& segmenter = vocabulary.segmenters()[side]) {
      write_file(folder / fmt::format("{}.spm", name_of(side)), segmenter->model());
    }
  }
  write_file(folder / "tokenizer_config.json",
             to_text({{"tokenizer_class", "MarianTokenizer"},
                      {"eos_token", pieces[vocabulary.end_id()]},
                      {"unk_token", pieces[vocabulary.unknown_id()]},
                      {"pad_token", kPadPiece},
                      {"model_max_length", model.config.model.max_positions},
                      {"clean_up_tokenization_spaces", false},
                      {"separate_vocabs", false}}));
}

}  // namespace

void export_marian(const WholeModel& model, const fs::path& folder) {
  const std::vector<std::string> pieces = exported_pieces(model);
  check_exportable(model, pieces);
  if (model.config.model.pad_token == PadToken::kStart) {
    log::warn(
        "CTranslate2 will translate otherwise: this model's decoder does not start from zero");
  }
  const int64_t pad = std::ssize(pieces) - 1;
  const TokenId end = model.vocabulary.end_id();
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
