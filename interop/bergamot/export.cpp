#include <ATen/ops/constant_pad_nd.h>
#include <fmt/ranges.h>

#include "core/base/files.h"
#include "interop/bergamot/bergamot.h"
#include "interop/bergamot/bin_file.h"
#include "interop/bergamot/calibration.h"
#include "interop/marian/layout.h"
#include "interop/marian/marian.h"
#include "interop/marian/model_parts.h"

namespace attend {
namespace {

// Named as Mozilla's are, less their languages.
constexpr const char* kBinFile = "model.intgemm.alphas.bin";
constexpr const char* kLexFile = "lex.s2t.bin";

Npz with_whole_tiles(const WholeModel& whole) {
  NamedTensors tensors = marian::tensors_of(whole);
  Json options = marian::options_of(whole);
  at::Tensor& table = tensors.at(marian::target_table_of(whole.config.model));
  at::Tensor& bias = tensors.at(marian::kNpzOutputBias);
  const int64_t added = round_up(table.size(0), bergamot::kRowsOfTile) - table.size(0);
  table = at::constant_pad_nd(table, {0, 0, 0, added});
  bias = at::constant_pad_nd(bias, {0, added}, marian::kAddedPadBias);
  options["dim-vocabs"][1] = table.size(0);
  if (!whole.config.model.has_source_table()) options["dim-vocabs"][0] = table.size(0);
  return {tensors, {{marian::kNpzSettings, marian::as_yaml(options)}}};
}

std::map<std::string, float> input_ranges_by_marians_names(const WholeModel& whole) {
  const std::map<std::string, float> ours = bergamot::input_ranges(whole);
  std::map<std::string, float> ranges{
      {marian::target_table_of(whole.config.model), ours.at("embedding.weight")}};
  for (const marian::Counterpart& tensor : marian::npz_counterparts(whole.config.model)) {
    if (ours.contains(tensor.ours)) ranges[tensor.theirs] = ours.at(tensor.ours);
  }
  return ranges;
}

Json engine_config(const WholeModel& whole, const std::vector<std::string>& vocabularies) {
  constexpr double kUsualLengthFactor = 2;
  Json config{
      {"relative-paths", true}, {"models", Json::array({kBinFile})}, {"vocabs", vocabularies}};
  if (whole.shortlist) config["shortlist"] = {kLexFile, false};
  config.update(
      {{"beam-size", 1},
       {"normalize", 1.0},
       {"word-penalty", 0},
       {"max-length-break", 128},
       {"mini-batch-words", 1024},
       {"workspace", 128},
       {"max-length-factor", kUsualLengthFactor * whole.text.target_lengths.or_assumed().ratio},
       {"skip-cost", true},
       {"cpu-threads", 0},
       {"quiet", true},
       {"quiet-translation", true},
       {"gemm-precision", "int8shiftAlphaAll"},
       {"alignment", "soft"}});
  return config;
}

}  // namespace

std::vector<std::string> settings_beyond_bergamot(const ModelConfig& model) {
  std::vector<std::string> reasons = settings_beyond_marian(model);
  if (!model.has_ssru()) reasons.emplace_back("model.decoder_kind is not ssru");
  if (model.activation != Activation::kRelu) reasons.emplace_back("model.activation is not relu");
  if (model.has_output_table()) reasons.emplace_back("model.tied_embeddings is not all or target");
  if (model.d_ff_of(Side::kTarget) != model.d_ff)
    reasons.emplace_back("model.decoder_d_ff is not model.d_ff");
  for (const auto& [key, width] : {std::pair("d_model", model.d_model), {"d_ff", model.d_ff}}) {
    if (width % kBergamotTile != 0)
      reasons.push_back(fmt::format("model.{} is no multiple of {}", key, kBergamotTile));
  }
  return reasons;
}

std::vector<std::string> vocabularies_beyond_bergamot(const Vocabularies& vocabularies) {
  if (marian::splits_text(vocabularies)) return {};
  return {vocabularies.source().is_pre_split()
              ? "its text is pre-split"
              : "its vocabulary has pieces that its SentencePiece model lacks, such as tags"};
}

void export_for_bergamot(const WholeModel& model, const fs::path& folder, Guard guard) {
  std::vector<std::string> reasons = settings_beyond_bergamot(model.config.model);
  std::ranges::move(vocabularies_beyond_bergamot(model.vocabularies), std::back_inserter(reasons));
  if (!reasons.empty()) {
    throw InputError("Bergamot cannot run this model: {}. attend distil makes one that it can",
                     fmt::join(reasons, "; "));
  }
  marian::check_can_run(model, guard);
  const bool was_trained_here = model.text.tags.has_value();
  if (was_trained_here && !model.text.trained_with.contains(kGuidedAlignmentKey)) {
    guard.refuse(
        "this model was trained without guided alignment, so the engine would misplace HTML tags. "
        "Fine-tune it briefly with --init and {}=0.1",
        kGuidedAlignmentKey);
  }
  bergamot::write_bin(with_whole_tiles(model), input_ranges_by_marians_names(model),
                      folder / kBinFile);
  if (model.shortlist) write_file(folder / kLexFile, model.shortlist->to_file());
  write_file(folder / bergamot::kConfigFile,
             marian::as_yaml(engine_config(model, marian::write_vocabularies(model, folder))));
}

}  // namespace attend
