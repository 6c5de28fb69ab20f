#include "core/base/files.h"
#include "core/base/utf8.h"
#include "interop/bergamot/bergamot.h"
#include "interop/bergamot/bin_file.h"
#include "interop/marian/layout.h"
#include "interop/marian/marian.h"
#include "interop/marian/neighbours.h"
#include "interop/marian/options.h"
#include "interop/marian/opus_mt.h"

namespace attend {
namespace {

// The older "gelu" is x · sigmoid(1.702 x), which is swish between two scaled matrices.
NamedTensors take_npz_layers(ForeignTensors& foreign, const ModelConfig& model,
                             bool approximates_gelu) {
  constexpr double kSlope = 1.702;
  const std::vector<marian::Counterpart> all = marian::npz_counterparts(model);
  for (const auto& [ours, theirs, axis] : all) {
    const bool is_vector = ours.ends_with("bias") || ours.ends_with("norm.weight");
    at::Tensor tensor =
        is_vector ? foreign.take(theirs, {1, -1})[0] : foreign.take(theirs, {-1, -1}).t();
    if (approximates_gelu && ours.find(".inner.") != ours.npos) tensor = tensor.mul(kSlope);
    if (approximates_gelu && ours.ends_with("forward.output.weight")) tensor = tensor.div(kSlope);
    foreign.put(theirs, tensor);
  }
  return marian::take_counterparts(foreign, all, model.d_model);
}

ForeignTables take_npz_tables(ForeignTensors& foreign, const MarianOptions& options,
                              int64_t d_model) {
  const Shape shape{-1, d_model};
  ForeignTables tables;
  tables.source = tables.target = foreign.take_if_there("Wemb", shape);
  if (!tables.source.defined()) {
    tables = {foreign.take("encoder_Wemb", shape), foreign.take("decoder_Wemb", shape)};
  }
  const int64_t rows = tables.target.size(0);
  const at::Tensor older = foreign.take_if_there("decoder_ff_logit_out_W", {d_model, rows});
  tables.output =
      older.defined() ? older.t() : foreign.take_if_there(marian::kNpzOutput, {rows, d_model});
  const bool is_tied =
      options.get("tied-embeddings") == "true" || options.get("tied-embeddings-all") == "true";
  if (!tables.output.defined()) {
    tables.output = is_tied ? tables.target : foreign.take(marian::kNpzOutput, {rows, d_model});
  }
  if (options.get("output-omit-bias") != "true") {
    tables.output_bias = foreign.take(marian::kNpzOutputBias, {1, rows})[0];
  }
  return tables;
}

// See bergamot::kRowsOfTile.
void drop_filler_rows(ForeignTables& tables) {
  if (!tables.output_bias.defined()) return;
  const at::Tensor last_tile = tables.output_bias.slice(0, 1 - bergamot::kRowsOfTile);
  const int64_t rows =
      tables.target.size(0) - last_tile.eq(marian::kAddedPadBias).sum().item<int64_t>();
  if (tables.source.is_same(tables.target)) tables.source = tables.source.slice(0, 0, rows);
  for (at::Tensor* tensor : {&tables.target, &tables.output, &tables.output_bias})
    *tensor = tensor->slice(0, 0, rows);
}

SideVocabulary side_for_table(const fs::path& file, int64_t rows, Guard guard) {
  SideVocabulary side = SideVocabulary::of_marian(file);
  if (std::ssize(side.pieces) == rows) return side;
  const std::string mismatch = fmt::format(
      "{} has {} pieces, and the model's table {} rows: give its own vocabularies with --vocab, "
      "the source's first",
      file, side.pieces.size(), rows);
  if (side.segmenter && std::ssize(side.pieces) > rows) throw InputError("{}", mismatch);
  guard.refuse("{}. Only Marian's --dim-vocabs can have cut or filled up the right one", mismatch);
  side.resize(rows);
  return side;
}

}  // namespace

WholeModel import_marian(const fs::path& path, VocabularyFiles files) {
  const fs::path file = fs::is_directory(path) ? marian::only_model_in(path) : path;
  const bool is_bin = lower_case(file.extension().string()) == ".bin";
  Npz npz = is_bin ? bergamot::read_bin(file) : Npz::read(file);
  if (!npz.texts.contains(marian::kNpzSettings)) {
    throw InputError("{} is not a model of Marian's: it has no {}", file, marian::kNpzSettings);
  }
  const MarianOptions options(npz.texts[marian::kNpzSettings], file);
  refuse_model(file, options_beyond_attend(options));
  const Config config = config_of_options(options, file);

  ForeignTensors foreign(std::move(npz.tensors), file, marian::kNpzSettings);
  ForeignTables tables = take_npz_tables(foreign, options, config.model.d_model);
  if (is_bin) drop_filler_rows(tables);
  NamedTensors layers = take_npz_layers(foreign, config.model, options.approximates_gelu());
  foreign.check_all_taken();

  marian::find_vocabularies(file, files);
  BothSides<SideVocabulary> sides{
      side_for_table(files.vocabularies.front(), tables.source.size(0), files.guard),
      side_for_table(files.vocabularies.back(), tables.target.size(0), files.guard)};
  if (!files.segmenters.empty() || sides.source.segmenter) {
    sides.source.replacements = sides.target.replacements =
        opus_mt_replacements(file.parent_path());
  }
  WholeModel model = assemble_model(config, std::move(layers), tables, sides, files);
  if (const auto shortlist = is_bin ? marian::find_shortlist(file) : std::nullopt)
    model.shortlist = Shortlist::read(*shortlist, model.vocabularies);
  return model;
}

}  // namespace attend
