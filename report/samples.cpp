#include "report/samples.h"

#include <ATen/core/grad_mode.h>

#include "checkpoint/model_files.h"
#include "checkpoint/run_checkpoints.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "decode/text_translator.h"

namespace attend {
namespace {

constexpr size_t kMostTokensInAMap = 60;

std::vector<AttentionLayer> attention_of(const Transformer& model, const Vocabularies& vocabularies,
                                         TokenIds source, TokenIds target) {
  const at::NoGradGuard no_gradients;
  source.resize(std::min(source.size(), kMostTokensInAMap));
  target.resize(std::min(target.size(), kMostTokensInAMap));
  PackedBatch batch;
  batch.source.add(source, vocabularies.source().end_id());
  batch.target.add(target, vocabularies.target().end_id());
  using Labels = std::vector<std::string>;
  const auto pieces = [&](const PackedSentences& side, const Vocabulary& vocabulary) {
    Labels texts(side.tokens.size());
    for (size_t i = 0; i < texts.size(); ++i) texts[i] = vocabulary.piece(side.tokens[i]);
    return texts;
  };
  const Labels input = pieces(batch.source, vocabularies.source());
  const Labels written = pieces(batch.target, vocabularies.target());
  Labels read{"(start)"};
  read.insert(read.end(), written.begin(), written.end() - 1);

  const std::vector<at::Tensor> weights =
      model.forward(Inputs(batch), {}, {.keeps_attention_weights = true}).attention_weights;
  std::vector<AttentionLayer> layers;
  const auto add = [&](std::string name, const Labels& queries, const Labels& keys) {
    const at::Tensor heads = weights[layers.size()][0].contiguous();
    AttentionLayer& layer = layers.emplace_back(AttentionLayer{std::move(name)});
    for (const at::Tensor& head : heads.unbind()) {
      const auto* first = head.const_data_ptr<float>();
      layer.heads.push_back({queries, keys, {first, first + head.numel()}});
    }
  };
  for (int64_t n = 1; n <= model.config().encoder_layers; ++n) {
    add(fmt::format("Encoder layer {}", n), input, input);
  }
  for (int64_t n = 1; n <= model.config().decoder_layers; ++n) {
    if (model.config().decoder_kind == kAttentionKind)
      add(fmt::format("Decoder layer {}, over itself", n), written, read);
    add(fmt::format("Decoder layer {}, over the source", n), written, input);
  }
  layers.back().is_open = true;
  return layers;
}

void add_translations(const fs::path& checkpoint, const std::vector<Sample>& samples,
                      RunReport& report) {
  std::vector<Model> one;
  one.push_back(Model::load(checkpoint));
  TranslationOptions options{.guard = {.is_forced = true}};
  // A model that must be told which language to write gets that of the first reference.
  const Vocabulary& target = one.front().vocabularies.target();
  for (const TokenId language : target.language_of(target.encode(samples.front().reference)))
    options.prefix = target.piece(language);
  TextTranslator translator(std::move(one), options);
  std::vector<std::string> lines(samples.size());
  std::ranges::transform(samples, lines.begin(), &Sample::source);
  report.translations = translator.translate(lines);

  Window window;
  for (size_t i = 0; i < lines.size() && window.segments.empty(); ++i)
    translator.add_line(lines[i], "the text", 1, window);
  if (window.segments.empty()) return;
  report.attention =
      attention_of(*translator.models().front().transformer, translator.vocabularies(),
                   window.segments.front(), translator.decode(window).front().front().tokens);
}

}  // namespace

void add_samples(const fs::path& run, const std::vector<Sample>& samples, RunReport& report) {
  if (samples.empty() || RunCheckpoints(run).all().empty()) return;
  try {
    add_translations(find_model(run), samples, report);
  } catch (const Error& error) {  // the curves of a run that went wrong matter most
    log::warn("{} gets no translations: {}", run, error.what());
  }
}

}  // namespace attend
