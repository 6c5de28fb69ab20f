#include "decode/text_translator.h"

#include <algorithm>

namespace attend {
namespace {

Translator translator_of(std::span<const Model> models, const TranslationOptions& options) {
  SearchOptions search = options.search;
  std::vector<const Transformer*> transformers;
  for (const Model& model : models) {
    if (model.vocabularies.fingerprint() != models.front().vocabularies.fingerprint()) {
      throw InputError("{} was trained with another vocabulary than the first model holds",
                       model.folder);
    }
    transformers.push_back(model.transformer.get());
    search.lengths.add(model.target_lengths());
  }
  if (options.length_ratio) search.lengths = {*options.length_ratio, /*longest=*/INT32_MAX};
  return {transformers, models.front().vocabularies, search, options.batch_tokens};
}

SourceTags tags_of(std::span<const Model> models) {
  SourceTags tags;
  for (const Model& model : models) tags.add(model.tags());
  return tags;
}

}  // namespace

TextTranslator::TextTranslator(std::vector<Model> models, TranslationOptions options)
    : models_(std::move(models)),
      options_(std::move(options)),
      translator_(translator_of(models_, options_)),
      tagger_(tags_of(models_), models_.front().manifest.text.sources, options_.tag,
              vocabularies().source(), options_.guard),
      cutter_(vocabularies(), models_.front().manifest.text.sources, translator_.longest_input(),
              options_.text.splitting) {
  options_.text.joins_subwords &= vocabularies().target().is_pre_split();
}

std::vector<std::string> TextTranslator::translate(std::span<const std::string> lines) {
  Window window;
  for (int64_t number = 1; const std::string& line : lines)
    add_line(line, "the text", number++, window);
  std::vector<std::string> best;
  for (const auto& outputs : join(window, decode(window))) best.push_back(outputs.front().text);
  return best;
}

void TextTranslator::add_line(std::string_view line, std::string_view file, int64_t number,
                              Window& window) {
  if (cutter_.add_line(tagger_.split(line, file, number), window)) return;
  throw InputError(
      "{}, line {}: one character takes more than the {} tokens that the model has positions for",
      file, number, translator_.longest_input());
}

std::vector<Hypotheses> TextTranslator::decode(const Window& window,
                                               const BatchControl& control) const {
  const std::optional<SamplingOptions>& sampling = options_.text.sampling;
  return sampling ? translator_.sample(window.segments, window.begin.segments, *sampling, control)
                  : translator_.n_best(window.segments, control);
}

std::vector<std::vector<LineOutput>> TextTranslator::join(
    const Window& window, std::span<const Hypotheses> results) const {
  std::vector<std::vector<LineOutput>> lines;
  for (const LineParts& parts : window.lines) {
    const size_t segments = std::ranges::count(parts, std::optional<std::string>());
    lines.push_back(
        join_segments(parts, results.first(segments), vocabularies().target(), options_.text));
    results = results.subspan(segments);
  }
  return lines;
}

}  // namespace attend
