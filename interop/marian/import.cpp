#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <array>
#include <sstream>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/config/config_file.h"
#include "core/config/yaml_file.h"
#include "interop/files/npz.h"
#include "interop/marian/layout.h"
#include "interop/marian/marian.h"
#include "interop/marian/opus_mt.h"

namespace attend {
namespace {

// Options as Marian writes them. One that an older release did not have is at its default.
class MarianOptions {
 public:
  MarianOptions(const std::string& yaml, const fs::path& origin) {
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

  std::vector<std::string> list(const std::string& key) const {
    return values_.contains(key) ? values_.at(key) : std::vector<std::string>();
  }
  std::string get(const std::string& key, const std::string& otherwise = "") const {
    return values_.contains(key) ? fmt::to_string(fmt::join(list(key), " ")) : otherwise;
  }
  // The letters of a step such as "dan" (dropout, add, normalize), but for dropout.
  std::string steps(const std::string& key) const {
    std::string letters = get(key);
    std::erase(letters, 'd');
    return letters;
  }

  // The builds after release 1.12.0 changed what some options mean.
  bool is_after_1_12_0() const {
    std::istringstream text(get("version"));  // "v1.12.42 b7be0e964 2025-05-24"
    std::array<int, 3> version{};
    for (int& number : version) text.ignore() >> number;
    return !text || version > std::array{1, 12, 0};
  }
  bool approximates_gelu() const {
    return get("transformer-ffn-activation") == "gelu" && !is_after_1_12_0();
  }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

std::vector<std::string> options_beyond_attend(const MarianOptions& options) {
  std::vector<std::string> reasons;
  const auto expect = [&](const std::string& key, const std::vector<std::string>& allowed) {
    if (std::ranges::count(allowed, options.get(key, allowed.front())) > 0) return;
    reasons.push_back(
        fmt::format("{} is '{}', not '{}'", key, options.get(key), fmt::join(allowed, "' or '")));
  };
  expect("type", {"transformer"});
  expect("transformer-decoder-autoreg", {"self-attention"});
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
      {"positions", "marian"},
      {"norm", options.steps("transformer-preprocess") == "n" ? "pre" : "post"},
      {"activation",
       options.approximates_gelu() ? "swish" : options.get("transformer-ffn-activation", "swish")}};
  return config_from_json({{"model", model}}, file);
}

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

// The paths in a decoder.yml are often those of the machine that trained it.
std::vector<std::string> files_named_in(const fs::path& decoder_file, const std::string& key) {
  const fs::path folder = decoder_file.parent_path();
  std::vector<std::string> files =
      MarianOptions(read_file(decoder_file, kMostYamlBytes), decoder_file).list(key);
  for (std::string& file : files) {
    const fs::path beside = folder / fs::path(file).filename();
    file = fs::exists(folder / file) || !fs::exists(beside) ? folder / file : beside;
  }
  return files;
}

// As Marian writes them beside a model, and as OPUS-MT publishes them.
void find_marians_files(const fs::path& model, VocabularyFiles& files) {
  const fs::path folder = model.parent_path();
  for (const fs::path& decoder_file :
       {fs::path(model) += ".decoder.yml", folder / kMarianDecoderFile}) {
    if (files.vocabularies.empty() && fs::exists(decoder_file))
      files.vocabularies = files_named_in(decoder_file, "vocabs");
  }
  if (files.vocabularies.empty()) {
    throw InputError("{} has no decoder.yml beside it: give its vocabulary with --vocab", model);
  }
  const fs::path source = folder / "source.spm";
  const fs::path target = folder / "target.spm";
  if (!files.segmenters.empty() || files.vocabularies.front().ends_with(".spm") ||
      !fs::exists(source))
    return;
  if (!fs::exists(target) && files.vocabularies.front() != files.vocabularies.back()) {
    throw InputError("{} has source.spm beside it and no target.spm: name both with --segmenter",
                     model);
  }
  files.segmenters = {source, fs::exists(target) ? target : source};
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

fs::path only_model_in(const fs::path& folder) {
  const std::vector<std::string> models = files_named_in(folder / kMarianDecoderFile, "models");
  if (models.size() == 1) return models.front();
  throw InputError("{} names {} models: give one .npz file", folder / kMarianDecoderFile,
                   models.size());
}

}  // namespace

WholeModel import_marian_npz(const fs::path& path, VocabularyFiles files) {
  const fs::path file = fs::is_directory(path) ? only_model_in(path) : path;
  Npz npz = Npz::read(file);
  if (!npz.texts.contains(marian::kNpzSettings)) {
    throw InputError("{} is not a model of Marian's: it has no {}", file, marian::kNpzSettings);
  }
  const MarianOptions options(npz.texts[marian::kNpzSettings], file);
  refuse_model(file, options_beyond_attend(options));
  const Config config = config_of_options(options, file);

  ForeignTensors foreign(std::move(npz.tensors), file, marian::kNpzSettings);
  const ForeignTables tables = take_npz_tables(foreign, options, config.model.d_model);
  NamedTensors layers = take_npz_layers(foreign, config.model, options.approximates_gelu());
  foreign.check_all_taken();

  find_marians_files(file, files);
  BothSides<SideVocabulary> sides{
      side_for_table(files.vocabularies.front(), tables.source.size(0), files.guard),
      side_for_table(files.vocabularies.back(), tables.target.size(0), files.guard)};
  if (!files.segmenters.empty() || sides.source.segmenter) {
    sides.source.replacements = sides.target.replacements =
        opus_mt_replacements(file.parent_path());
  }
  return assemble_model(config, std::move(layers), tables, sides, files);
}

}  // namespace attend
