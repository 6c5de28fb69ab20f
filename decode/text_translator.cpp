#include "decode/text_translator.h"

#include <algorithm>
#include <utility>

#include "decode/attention_links.h"

namespace attend {
namespace {

// An ensemble takes the mean of those of its models that have a tuned alpha.
TranslationOptions with_tuned_alpha(TranslationOptions options, std::span<const Model> models) {
  double sum = 0;
  int64_t count = 0;
  for (const Model& model : models) {
    sum += model.manifest.text.tuned_alpha.value_or(0);
    count += model.manifest.text.tuned_alpha ? 1 : 0;
  }
  if (!options.takes_tuned_alpha || count == 0) return options;
  options.search.penalty = LengthPenalty::kPower;
  options.search.alpha = sum / count;
  return options;
}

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
  const std::optional<Shortlist>& shortlist = models.front().shortlist;
  return {transformers, models.front().vocabularies, search, options.batch_tokens,
          options.uses_shortlist && shortlist ? &*shortlist : nullptr};
}

SourceTags tags_of(std::span<const Model> models) {
  SourceTags tags;
  for (const Model& model : models) tags.add(model.tags());
  return tags;
}

bool all_have_noise(std::span<const Model> models, NoiseKind kind) {
  return std::ranges::all_of(
      models, [&](const Model& model) { return model.manifest.text.has_noise(kind); });
}

// Nearly any model copies a number, but takes it for a quantity.
MarkedLine::Options marking_for(std::span<const Model> models, const LineCutter& cutter) {
  using enum MarkedLine::Options::StandIns;
  const Vocabulary& source = models.front().vocabularies.source();
  std::vector<std::string> signals = source.control_tokens();
  std::erase_if(signals, [&](const std::string& token) {  // only an added one is read from text
    return std::ranges::count(source.parts().added_tokens, token) == 0;
  });
  return {all_have_noise(models, NoiseKind::kPlaceholders) ? kBraces : kNumbers,
          source.is_pre_split(), cutter.translates_letterless(), std::move(signals)};
}

TranslationOptions settled(TranslationOptions options, std::span<const Model> models) {
  options.text.joins_subwords &= models.front().vocabularies.target().is_pre_split();
  return with_tuned_alpha(std::move(options), models);
}

}  // namespace

TextTranslator::TextTranslator(std::vector<Model> models, TranslationOptions options)
    : models_(std::move(models)),
      options_(settled(std::move(options), models_)),
      translator_(translator_of(models_, options_)),
      tagger_(tags_of(models_), models_.front().manifest.text.sources, options_.tag,
              vocabularies().source(), options_.guard),
      cutter_(vocabularies(), models_.front().manifest.text.sources, translator_.longest_input(),
              options_.text),
      marking_(marking_for(models_, cutter_)),
      finisher_(vocabularies(), options_.text, options_.prefix) {
  prefix_ = vocabularies().target().encode(options_.prefix);
  if (std::ranges::count(prefix_, vocabularies().target().unknown_id()) > 0) {
    throw InputError("--prefix is '{}', which the model's vocabulary cannot spell",
                     options_.prefix);
  }
  if (std::ssize(prefix_) >= std::min(translator_.longest_input(), kLongestSegment)) {
    throw InputError("--prefix has {} tokens, which leave no room for a translation",
                     prefix_.size());
  }
}

void TextTranslator::use_glossary(Glossary glossary) {
  const std::optional<HintMarks> marks = HintMarks::of(vocabularies());
  if (!marks) {
    throw InputError(
        "--glossary needs a model that was trained for it, and this one's vocabulary cannot mark a "
        "term. Train with the recipe auto, on data for which prepare has learned one vocabulary");
  }
  if (!all_have_noise(models_, NoiseKind::kHints)) {
    throw InputError(
        "--glossary needs a model that was trained for it. Train with the recipe auto, or "
        "fine-tune this model with --init and train.noise=1");
  }
  cutter_.use_glossary(std::move(glossary), *marks);
}

void TextTranslator::check_names_language(const TokenIds& output) {
  const Vocabulary& target = vocabularies().target();
  const std::vector<std::string>& languages = target.parts().language_tokens;
  if (languages.empty() || !target.language_of(output).empty() || has_warned_) return;
  options_.guard.refuse(
      "the model must be told which language to write: give --prefix, with one of {}",
      fmt::join(languages, " "));
  has_warned_ = true;
}

TokenIds TextTranslator::encode_output(std::string_view text) {
  const Vocabulary& target = vocabularies().target();
  if (prefix_ != target.language_of(prefix_))
    throw InputError("with --score, --prefix can only be a language token");
  TokenIds output = target.encode(text);
  if (target.language_of(output).empty())
    output.insert(output.begin(), prefix_.begin(), prefix_.end());
  check_names_language(output);
  return output;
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
  check_names_language(prefix_);
  const size_t first = window.segments.size();
  const auto [tag, text] = tagger_.split(line, file, number);
  const LinePlan& plan = window.lines.emplace_back(
      std::string(line), std::ssize(line) - std::ssize(text),
      options_.text.protects ? MarkedLine::take_apart(text, marking_) : MarkedLine::as_plain(text));
  if (!cutter_.cut_last_line(tag, window)) {
    throw InputError(
        "{}, line {}: one character takes more than the {} tokens that the model has positions for",
        file, number, translator_.longest_input());
  }
  window.is_aligned.resize(window.segments.size(),
                           options_.text.prints_alignments || plan.marked.needs_alignment());
  if (prefix_.empty() || window.segments.size() == first) return;
  // Text begins the line, and so only its first part. A language token begins each.
  const auto is_translated = [](const LinePart& part) { return part.segments > 0; };
  window.targets.resize(first + std::ranges::find_if(plan.parts, is_translated)->segments, prefix_);
  window.targets.resize(window.segments.size(), vocabularies().target().language_of(prefix_));
}

std::vector<Hypotheses> TextTranslator::decode(const Window& window,
                                               const BatchControl& given) const {
  BatchControl control = given;
  control.complete = [&](std::span<const int64_t> batch, std::span<Hypotheses> found) {
    std::vector<SourceAndHypothesis> translations;
    for (size_t i = 0; i < batch.size(); ++i) {
      if (!window.is_aligned[batch[i]]) continue;
      for (Hypothesis& one : found[i]) translations.push_back({window.segments[batch[i]], one});
    }
    add_attention_links(models_.front(), translations);
  };
  const std::optional<SamplingOptions>& sampling = options_.text.sampling;
  return sampling ? translator_.sample(window.segments, window.begin.segments, *sampling, control,
                                       window.targets)
                  : translator_.n_best(window.segments, control, window.targets);
}

// A hint disturbs the rest of a translation a little, so it is used only where it helps.
SegmentResult TextTranslator::result_of(const LinePart& part, std::span<const TokenIds> sources,
                                        std::span<const Hypotheses> results) const {
  if (part.segments == 0) return {};
  const auto use_in = [&](const Hypotheses& hypotheses) {
    return use_of_terms(part.terms, vocabularies().target().decode(hypotheses.front().tokens));
  };
  const size_t chosen = part.segments == 2 && use_in(results[1]) > use_in(results[0]) ? 1 : 0;
  return {sources[chosen], results[chosen]};
}

std::vector<std::vector<LineOutput>> TextTranslator::join(
    const Window& window, std::span<const Hypotheses> results) const {
  std::vector<std::vector<LineOutput>> lines;
  size_t next = 0;
  for (const LinePlan& plan : window.lines) {
    std::vector<SegmentResult> chosen;  // [parts]
    for (const LinePart& part : plan.parts) {
      chosen.push_back(
          result_of(part, std::span(window.segments).subspan(next), results.subspan(next)));
      next += part.segments;
    }
    lines.push_back(join_segments(plan.parts, chosen, vocabularies().target(), options_.text));
    for (LineOutput& output : lines.back()) finisher_.finish(plan, chosen, output);
  }
  return lines;
}

}  // namespace attend
