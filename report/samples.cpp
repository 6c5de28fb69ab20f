#include "report/samples.h"

#include <ATen/core/grad_mode.h>

#include "checkpoint/manifest.h"
#include "checkpoint/model_files.h"
#include "checkpoint/run_checkpoints.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "decode/line_output.h"
#include "decode/load_model.h"
#include "decode/segments.h"
#include "decode/translator.h"

namespace attend {
namespace {

constexpr size_t kMostTokensInAMap = 60;

std::vector<AttentionLayer> attention_of(const Transformer& model, const Vocabulary& vocabulary,
                                         Sentence source, Sentence target) {
  const at::NoGradGuard no_gradients;
  source.resize(std::min(source.size(), kMostTokensInAMap));
  target.resize(std::min(target.size(), kMostTokensInAMap));
  PackedBatch batch;
  batch.source.add(source, vocabulary.end_id());
  batch.target.add(target, vocabulary.end_id());
  using Labels = std::vector<std::string>;
  const auto pieces = [&](const PackedSentences& side) {
    Labels texts(side.tokens.size());
    for (size_t i = 0; i < texts.size(); ++i) texts[i] = vocabulary.piece(side.tokens[i]);
    return texts;
  };
  const Labels input = pieces(batch.source);
  const Labels written = pieces(batch.target);
  Labels read{"(start)"};
  read.insert(read.end(), written.begin(), written.end() - 1);

  const std::vector<at::Tensor> weights = model.attention_weights(Inputs(batch));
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
    add(fmt::format("Decoder layer {}, over itself", n), written, read);
    add(fmt::format("Decoder layer {}, over the source", n), written, input);
  }
  layers.back().is_open = true;
  return layers;
}

void add_translations(const fs::path& checkpoint, const std::vector<Sample>& samples,
                      RunReport& report) {
  const Vocabulary vocabulary = Vocabulary::load(checkpoint);
  const Manifest manifest = Manifest::read(checkpoint);
  const auto model = load_model(checkpoint, manifest, vocabulary, at::kCPU, Precision::kFp32);
  const Translator translator({model.get()}, vocabulary,
                              {.lengths = manifest.target_lengths.or_assumed()});
  Tagger tagger(manifest.tags.value_or(vocabulary.language_tags()), manifest.sources, "",
                vocabulary, {.is_forced = true});
  LineCutter cutter(vocabulary, manifest.sources, translator.longest_input(), {});
  for (const Sample& sample : samples) {
    Window window;
    if (!cutter.add_line(
            tagger.split(sample.source, "the sentences", std::ssize(report.translations) + 1),
            window)) {
      throw Error("the model has too few positions for a sentence");
    }
    const std::vector<Hypotheses> found = translator.n_best(window.segments);
    report.translations.push_back(
        join_segments(window.lines.front(), found, vocabulary, {}).front().text);
    if (report.attention.empty() && !found.empty()) {
      report.attention =
          attention_of(*model, vocabulary, window.segments.front(), found.front().front().tokens);
    }
  }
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
