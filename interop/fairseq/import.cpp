#include <fmt/format.h>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/config/config_file.h"
#include "interop/fairseq/dictionaries.h"
#include "interop/fairseq/fairseq.h"
#include "interop/files/torch_file.h"
#include "interop/transformers/layout.h"

namespace attend {
namespace {

constexpr int64_t kFirstPosition = 2;  // fairseq counts on from the id of <pad>

std::vector<std::string> options_beyond_attend(const FairseqOptions& options) {
  std::vector<std::string> reasons;
  for (const std::string_view key :
       {"embed_dim", "attention_heads", "normalize_before", "learned_pos"}) {
    if (options[fmt::format("encoder_{}", key)].number ==
        options[fmt::format("decoder_{}", key)].number)
      continue;
    reasons.push_back(fmt::format("encoder_{0} and decoder_{0} differ", key));
  }
  for (const char* key : {"no_scale_embedding", "no_token_positional_embeddings",
                          "layernorm_embedding", "no_cross_attention", "cross_self_attention",
                          "adaptive_input", "adaptive_softmax_cutoff", "no_decoder_final_norm",
                          "scale_attn", "scale_fc", "scale_heads", "scale_resids", "base_layers"}) {
    if (options[key].number != 0 || !options[key].text.empty() || !options[key].items.empty()) {
      reasons.push_back(fmt::format("{} is set", key));
    }
  }
  const std::string_view activation = options["activation_fn"].text;
  if (!activation.empty() && activation != "relu" && activation != "gelu" &&
      activation != "swish") {
    reasons.push_back(fmt::format("activation_fn is {}, not relu, gelu or swish", activation));
  }
  if (options["encoder_attention_heads"].number == 0) {
    reasons.push_back(
        fmt::format("its arch, '{}', is not a Transformer with an encoder", options["arch"].text));
  }
  return reasons;
}

Config config_of_options(const FairseqOptions& options, const fs::path& file) {
  const std::string_view activation = options["activation_fn"].text;
  const Json model{
      {"encoder_layers", options["encoder_layers"].number},
      {"decoder_layers", options["decoder_layers"].number},
      {"d_model", options["encoder_embed_dim"].number},
      {"d_ff", options["encoder_ffn_embed_dim"].number},
      {"decoder_d_ff", options["decoder_ffn_embed_dim"].number},
      {"heads", options["encoder_attention_heads"].number},
      {"positions", options["encoder_learned_pos"].number != 0 ? "learned" : "fairseq"},
      {"norm", options["encoder_normalize_before"].number != 0 ? "pre" : "post"},
      {"activation", activation.empty() ? "relu" : activation}};
  return config_from_json({{"model", model}}, file);
}

// Under the names of today's fairseq, which its published models predate.
NamedTensors with_present_names(const NamedTensors& stored) {
  NamedTensors tensors;
  for (const auto& [stored_name, tensor] : stored) {
    // The last is a table of sinusoids, which some releases stored.
    if (stored_name.ends_with(".version") || stored_name.ends_with("._float_tensor") ||
        stored_name.ends_with(".embed_positions.weights"))
      continue;
    std::string name = stored_name;
    const std::map<std::string_view, std::string_view> renamed{
        {".layer_norms.0.", ".self_attn_layer_norm."},
        {".layer_norms.1.",
         name.starts_with("encoder") ? ".final_layer_norm." : ".encoder_attn_layer_norm."},
        {".layer_norms.2.", ".final_layer_norm."},
        {".embed_out", ".output_projection.weight"}};
    for (const auto& [old, present] : renamed) {
      if (const size_t at = name.find(old); at != name.npos) name.replace(at, old.size(), present);
    }
    constexpr std::string_view kFused = ".in_proj_";  // queries, keys and values
    const size_t at = name.find(kFused);
    if (at == name.npos || tensor.dim() == 0 || tensor.size(0) % 3 != 0) {
      tensors[name] = tensor;
      continue;
    }
    for (int part = 0; part < 3; ++part) {
      tensors[fmt::format("{}.{}_proj.{}", name.substr(0, at), "qkv"[part],
                          name.substr(at + kFused.size()))] = tensor.chunk(3)[part];
    }
  }
  return tensors;
}

void keep_usable_positions(ForeignTensors& foreign, ModelConfig& model) {
  const Shape shape{-1, model.d_model};
  const char* const encoder = "encoder.embed_positions.weight";
  const char* const decoder = "decoder.embed_positions.weight";
  const BothSides<at::Tensor> tables{foreign.take(encoder, shape), foreign.take(decoder, shape)};
  const int64_t rows = std::min(tables.source.size(0), tables.target.size(0));
  model.max_positions = std::max<int64_t>(rows - kFirstPosition, 2);
  foreign.put(encoder, tables.source.slice(0, kFirstPosition, rows));
  foreign.put(decoder, tables.target.slice(0, kFirstPosition, rows));
}

// transformers took its names from fairseq, and put "model." before them.
NamedTensors take_fairseqs_layers(ForeignTensors& foreign, const ModelConfig& model) {
  std::vector<marian::Counterpart> all = marian::counterparts(model);
  all.erase(all.begin());
  for (marian::Counterpart& one : all) one.theirs.erase(0, one.theirs.find('.') + 1);
  return marian::take_counterparts(foreign, all, model.d_model);
}

}  // namespace

WholeModel import_fairseq(const fs::path& file, const VocabularyFiles& files) {
  const TorchFile checkpoint(file);
  const Pickled* state = checkpoint.root().find("model");
  if (state == nullptr) {
    throw InputError(
        "{} is not a checkpoint of fairseq's. For a model of transformers, give its folder", file);
  }
  const FairseqOptions options(checkpoint.root(), "model");
  refuse_model(file, options_beyond_attend(options));
  Config config = config_of_options(options, file);

  ForeignTensors foreign(with_present_names(checkpoint.tensors_of(*state)), file,
                         "fairseq's plain Transformer");
  const Shape shape{-1, config.model.d_model};
  ForeignTables tables{foreign.take("encoder.embed_tokens.weight", shape),
                       foreign.take("decoder.embed_tokens.weight", shape)};
  const char* const output = "decoder.output_projection.weight";
  const bool is_tied = options["share_all_embeddings"].number != 0 ||
                       options["share_decoder_input_output_embed"].number != 0;
  tables.output = is_tied ? foreign.take_if_there(output, tables.target.sizes().vec())
                          : foreign.take(output, tables.target.sizes().vec());
  if (!tables.output.defined()) tables.output = tables.target;
  if (config.model.positions == Positions::kLearned) keep_usable_positions(foreign, config.model);
  NamedTensors layers = take_fairseqs_layers(foreign, config.model);
  foreign.check_all_taken();

  const BothSides<SideVocabulary> sides = fairseq_dictionaries(
      file, {checkpoint.root(), "task"}, {tables.source.size(0), tables.target.size(0)}, files);
  config.model.start_token = sides.target.special.end;
  return assemble_model(config, std::move(layers), tables, sides, files);
}

}  // namespace attend
