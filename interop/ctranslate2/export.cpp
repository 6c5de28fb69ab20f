#include <ATen/ops/cat.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/zeros.h>
#include <fmt/ranges.h>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/config/decoding_options.h"
#include "interop/ctranslate2/ctranslate2.h"
#include "interop/ctranslate2/model_file.h"
#include "interop/transformers/layout.h"
#include "model/kernels/kernels.h"
#include "model/parameters.h"
#include "model/sinusoids.h"

namespace attend {
namespace {

// Puts attend's tensors and settings into a ModelFile, under CTranslate2's names.
class Ctranslate2Layout {
 public:
  Ctranslate2Layout(const WholeModel& whole, bool is_int8)
      : weights_(whole.weights),
        model_(whole.config.model),
        tokens_(whole.vocabularies.token_space(model_)),
        file_(is_int8) {
    add_tables();
    add_stack("encoder", model_.encoder_layers);
    add_stack("decoder", model_.decoder_layers);
    file_.add_setting("encoder/embeddings_merge", 0, at::kChar);
    file_.add_setting("decoder/start_from_zero_embedding", tokens_.start == kNoToken ? 1 : 0,
                      at::kChar);
  }

  const ctranslate2::ModelFile& file() const { return file_; }

 private:
  void add_tables() {
    const std::string of_decoder = "decoder/embeddings/weight";
    file_.add_matrix(of_decoder, weights_.at("embedding.weight"));
    const auto add = [&](const char* theirs, const char* ours) {
      weights_.contains(ours) ? file_.add_matrix(theirs, weights_.at(ours))
                              : file_.add_alias(theirs, of_decoder);
    };
    add("encoder/embeddings_0/weight", "encoder.embedding.weight");
    add("decoder/projection/weight", "output.weight");
    const int64_t size = tokens_.sizes.target;
    if (!model_.output_bias && tokens_.classes == size) return;
    const at::Tensor bias =
        model_.output_bias ? weights_.at(kOutputBias).clone() : at::zeros({size});
    bias.slice(0, tokens_.classes).fill_(marian::kAddedPadBias);
    file_.add("decoder/projection/bias", bias);
  }

  void add_stack(const std::string& stack, int64_t layers) {
    const Activation activation = model_.activation;
    file_.add_setting(stack + "/activation",
                      activation == Activation::kRelu    ? 0
                      : activation == Activation::kSwish ? 2
                                                         : 3,
                      at::kChar);
    file_.add_setting(stack + "/num_heads", model_.heads, at::kShort);
    file_.add_setting(stack + "/pre_norm", model_.norm == NormPlace::kPre ? 1 : 0, at::kChar);
    file_.add_setting(stack + "/scale_embeddings", 1, at::kChar);
    if (!model_.rotary) file_.add(stack + "/position_encodings/encodings", positions_of(stack));
    if (model_.norm == NormPlace::kPre) add_norm(stack, stack + ".final_norm");
    for (int64_t layer = 0; layer < layers; ++layer) {
      const std::string theirs = fmt::format("{}/layer_{}/", stack, layer);
      const std::string ours = fmt::format("{}.layers.{}.", stack, layer);
      add_self_attention(theirs + "self_attention", ours + "self_attention");
      if (stack == "decoder") {
        add_sublayer(theirs + "attention", ours + "cross_attention", {{"query"}, {"key", "value"}});
        file_.add_setting(theirs + "attention/head_dim", model_.key_size(), at::kInt);
      }
      add_sublayer(theirs + "ffn", ours + "feed_forward", {{"inner"}});
    }
  }

  at::Tensor positions_of(const std::string& stack) const {
    if (model_.positions == Positions::kLearned) return weights_.at(stack + ".positions.weight");
    return Sinusoids(model_.d_model, model_.positions)
        .table(model_.max_positions, at::kCPU)
        .slice(0, 0, model_.max_positions);
  }

  // CTranslate2 normalizes before it rotates, and attend after. With a gain of 1 that is the same.
  void add_self_attention(const std::string& theirs, const std::string& ours) {
    add_sublayer(theirs, ours, {{"query", "key", "value"}});
    file_.add_setting(theirs + "/head_dim", model_.key_size(), at::kInt);
    if (model_.rotary) {
      file_.add_setting(theirs + "/rotary_dim", 0, at::kInt);  // 0 is the whole head
      file_.add_setting(theirs + "/rotary_interleave", 1, at::kChar);
    }
    if (model_.qk_norm == QkNorm::kOff) return;
    for (const char* norm : {"/q_norm/gamma", "/k_norm/gamma"})  // without a beta it is an RMSNorm
      file_.add(theirs + norm, at::ones({model_.key_size()}));
  }

  // Each list of `inputs` names the projections that CTranslate2 has as one matrix.
  void add_sublayer(const std::string& theirs, const std::string& ours,
                    std::vector<std::vector<const char*>> inputs) {
    inputs.push_back({"output"});
    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto joined = [&](const char* part) {
        std::vector<at::Tensor> tensors;
        for (const char* name : inputs[i])
          tensors.push_back(weights_.at(fmt::format("{}.{}.{}", ours, name, part)));
        return at::cat(tensors);
      };
      file_.add_matrix(fmt::format("{}/linear_{}/weight", theirs, i), joined("weight"));
      file_.add(fmt::format("{}/linear_{}/bias", theirs, i), joined("bias"));
    }
    add_norm(theirs, ours + ".norm");
  }

  void add_norm(const std::string& their_scope, const std::string& ours) {
    file_.add(their_scope + "/layer_norm/gamma", weights_.at(ours + ".weight"));
    file_.add(their_scope + "/layer_norm/beta", weights_.at(ours + ".bias"));
  }

  const NamedTensors& weights_;
  const ModelConfig& model_;
  TokenSpace tokens_;
  ctranslate2::ModelFile file_;
};

void check_ctranslate2_can_express(const WholeModel& whole) {
  std::vector<std::string> reasons = settings_beyond_ctranslate2(whole.config.model);
  const Vocabulary &source = whole.vocabularies.source(), &target = whole.vocabularies.target();
  if (has_a_piece_twice(source.pieces()) || has_a_piece_twice(target.pieces()))
    reasons.emplace_back("its vocabulary has a piece twice");
  if (source.piece(source.end_id()) != target.piece(target.end_id()) ||
      source.piece(source.unknown_id()) != target.piece(target.unknown_id())) {
    reasons.emplace_back("its two vocabularies spell </s> or <unk> differently");
  }
  if (reasons.empty()) return;
  throw InputError(
      "CTranslate2 cannot express this model: {}. --format safetensors takes any model",
      fmt::join(reasons, "; "));
}

void write_ctranslate2_vocabularies(const Vocabularies& vocabularies, const fs::path& folder) {
  for (const Side side : kSides) {
    if (const auto& segmenter = vocabularies[side].segmenter())
      write_file(folder / fmt::format("{}.spm", name_of(side)), segmenter->model());
    if (side == Side::kTarget && !vocabularies.are_separate()) continue;
    write_file(folder / fmt::format("{}_vocabulary.json",
                                    vocabularies.are_separate() ? name_of(side) : "shared"),
               to_text(vocabularies[side].pieces()));
  }
}

}  // namespace

std::vector<std::string> settings_beyond_ctranslate2(const ModelConfig& model) {
  std::vector<std::string> reasons;
  if (model.decoder_kind != kAttentionKind) reasons.emplace_back("model.decoder_kind is set");
  if (model.rotary && model.positions != Positions::kNone)
    reasons.emplace_back("model.rotary is set, and model.positions is not none");
  // In cross-attention it normalizes all of a token's queries together, and not each head's.
  if (model.qk_norm == QkNorm::kAll) reasons.emplace_back("model.qk_norm is true, and not self");
  if (model.attention_window > 0) reasons.emplace_back("model.attention_window is set");
  if (model.key_size() != model.value_size()) reasons.emplace_back("model.d_k is not model.d_v");
  return reasons;
}

void export_for_ctranslate2(const WholeModel& model, const fs::path& folder, bool is_int8) {
  check_ctranslate2_can_express(model);
  Ctranslate2Layout(model, is_int8).file().write(folder / "model.bin");
  write_ctranslate2_vocabularies(model.vocabularies, folder);

  const Vocabulary& target = model.vocabularies.target();
  const std::string& end = target.piece(target.end_id());
  const TokenId start = model.vocabularies.token_space(model.config.model).start;
  write_file(folder / "config.json",
             to_text({{"add_source_bos", false},
                      {"add_source_eos", true},
                      {"bos_token", end},
                      {"decoder_start_token", start == kNoToken ? end : target.piece(start)},
                      {"eos_token", end},
                      {"unk_token", target.piece(target.unknown_id())},
                      {"layer_norm_epsilon", kernels::kNormEpsilon}}));
  // CTranslate2 reads no such file. These are keyword arguments for its translate_batch().
  const SearchOptions search;
  write_file(folder / "generation_config.json",
             to_text({{"beam_size", search.beam},
                      {"length_penalty", model.text.tuned_alpha.value_or(search.alpha)}}));
}

}  // namespace attend
