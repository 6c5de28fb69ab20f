#include "interop/marian/model_parts.h"

#include <ATen/ops/zeros.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "core/base/files.h"
#include "core/base/log.h"
#include "core/config/config_file.h"
#include "interop/marian/layout.h"
#include "interop/marian/marian.h"
#include "model/parameters.h"

namespace attend::marian {
namespace {

void check_marian_can_express(const WholeModel& whole) {
  const ModelConfig& model = whole.config.model;
  const Vocabularies& vocabularies = whole.vocabularies;
  std::vector<std::string> reasons = settings_beyond_marian(model);
  if (vocabularies.token_space(model).start != kNoToken)
    reasons.emplace_back("its decoder does not start from zero");
  if (has_a_piece_twice(vocabularies.source().pieces()) ||
      has_a_piece_twice(vocabularies.target().pieces())) {
    reasons.emplace_back("its vocabulary has a piece twice");
  }
  const auto has_usual_specials = [](const Vocabulary& side) {
    return side.piece(side.end_id()) == "</s>" && side.piece(side.unknown_id()) == "<unk>";
  };
  if (!has_usual_specials(vocabularies.source()) || !has_usual_specials(vocabularies.target())) {
    reasons.emplace_back("its special pieces are not </s> and <unk>");
  }
  if (reasons.empty()) return;
  throw InputError("Marian cannot express this model: {}. --format safetensors takes any model",
                   fmt::join(reasons, "; "));
}

void check_marian_translates_alike(const WholeModel& whole, Guard guard) {
  if (whole.config.model.positions == Positions::kSinusoidal) {
    guard.refuse(
        "Marian's sinusoids are not quite the paper's, so it would translate otherwise. Train with "
        "model.positions=marian, or fine-tune briefly with that and --init");
  }
  const auto is_tag = [](const std::string& token) { return token.starts_with(">>"); };
  if (!std::ranges::all_of(whole.vocabularies.source().parts().added_tokens, is_tag)) {
    guard.refuse(
        "Marian would split this model's added tokens like words: export it for transformers");
  }
}

std::string yaml_of_pieces(std::span<const std::string> pieces) {
  YAML::Emitter yaml;
  yaml << YAML::BeginMap;
  for (size_t id = 0; id < pieces.size(); ++id) yaml << YAML::DoubleQuoted << pieces[id] << id;
  yaml << YAML::EndMap;
  return std::string(yaml.c_str()) + "\n";
}

}  // namespace

void check_can_run(const WholeModel& whole, Guard guard) {
  check_marian_can_express(whole);
  check_marian_translates_alike(whole, guard);
}

bool splits_text(const Vocabularies& vocabularies) {
  return std::ranges::all_of(kSides, [&](Side side) {
    const std::optional<Segmenter>& segmenter = vocabularies[side].segmenter();
    return segmenter && segmenter->pieces() == vocabularies[side].pieces();
  });
}

NamedTensors tensors_of(const WholeModel& whole) {
  const ModelConfig& model = whole.config.model;
  const at::Tensor order = channel_order(model.d_model);
  NamedTensors tensors;
  for (const auto& [ours, theirs, axis] : npz_counterparts(model)) {
    const at::Tensor tensor =
        with_channels(order, with_full_heads(ours, whole.weights.at(ours), model), axis);
    tensors[theirs] = tensor.dim() == 1 ? tensor.unsqueeze(0) : tensor.t();
  }
  const auto [source_size, target_size] = whole.sizes_without_pad();
  const auto table = [&](const char* name, int64_t rows) {
    return whole.weights.at(name).slice(0, 0, rows).index_select(1, order);
  };
  tensors[target_table_of(model)] = table("embedding.weight", target_size);
  if (model.has_source_table())
    tensors["encoder_Wemb"] = table("encoder.embedding.weight", source_size);
  if (model.has_output_table()) tensors[kNpzOutput] = table("output.weight", target_size);
  const at::Tensor bias =
      model.output_bias ? whole.weights.at(attend::kOutputBias) : at::zeros({target_size});
  tensors[kNpzOutputBias] = bias.slice(0, 0, target_size).unsqueeze(0);
  return tensors;
}

std::string as_yaml(const Json& options) {
  std::string yaml;
  for (const auto& [key, value] : options.items())
    yaml += fmt::format("{}: {}\n", key, value.dump());
  return yaml;
}

Json options_of(const WholeModel& whole) {
  const ModelConfig& model = whole.config.model;
  const auto [source_size, target_size] = whole.sizes_without_pad();
  return {{"type", "transformer"},
          {"dim-vocabs", {source_size, target_size}},
          {"dim-emb", model.d_model},
          {"enc-depth", model.encoder_layers},
          {"dec-depth", model.decoder_layers},
          {"tied-embeddings-all", model.tied_embeddings == TiedEmbeddings::kAll},
          {"tied-embeddings-src", model.tied_embeddings == TiedEmbeddings::kInputs},
          {"tied-embeddings", model.tied_embeddings == TiedEmbeddings::kTarget},
          {"transformer-heads", model.heads},
          {"transformer-dim-ffn", model.d_ff},
          {"transformer-decoder-dim-ffn", model.decoder_d_ff.value_or(0)},
          {"transformer-ffn-depth", 2},
          {"transformer-ffn-activation", config_to_json(whole.config)["model"]["activation"]},
          {"transformer-decoder-autoreg", model.has_ssru() ? "rnn" : "self-attention"},
          {"dec-cell", "ssru"},                            // of an rnn
          {"transformer-guided-alignment-layer", "last"},  // CTranslate2 reads it
          {"transformer-preprocess", ""},
          {"transformer-postprocess", "dan"},
          {"transformer-postprocess-emb", "d"},
          {"transformer-postprocess-top", ""}};
}

std::vector<std::string> write_vocabularies(const WholeModel& whole, const fs::path& folder) {
  const Vocabularies& vocabularies = whole.vocabularies;
  const BothSides<int64_t> sizes = whole.sizes_without_pad();
  const bool marian_splits = splits_text(vocabularies);
  const bool is_one_file = marian_splits ? vocabularies.is_joint() : !vocabularies.are_separate();
  std::vector<std::string> names;
  for (const Side side : kSides) {
    const std::optional<Segmenter>& segmenter = vocabularies[side].segmenter();
    names.push_back((is_one_file ? "vocab" : fmt::format("vocab.{}", name_of(side))) +
                    (marian_splits ? ".spm" : ".yml"));
    if (!fs::exists(folder / names.back())) {
      write_file(folder / names.back(),
                 segmenter && marian_splits
                     ? segmenter->model()
                     : yaml_of_pieces(std::span(vocabularies[side].pieces()).first(sizes[side])));
    }
    if (segmenter && !marian_splits)
      write_file(folder / fmt::format("{}.spm", name_of(side)), segmenter->model());
  }
  if (!marian_splits && !vocabularies.source().is_pre_split()) {
    log::info("As with OPUS-MT, Marian reads text that source.spm has split, after any tag");
  }
  return names;
}

}  // namespace attend::marian
