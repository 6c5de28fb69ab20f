#pragma once

#include "decode/line_finisher.h"
#include "decode/line_output.h"
#include "decode/model.h"
#include "decode/segments.h"
#include "decode/translator.h"

namespace attend {

// Translates strings to strings, with one model or with an ensemble of several.
class TextTranslator {
 public:
  // Throws an InputError unless the models have the same vocabularies, and know options.tag.
  TextTranslator(std::vector<Model> models, TranslationOptions options);
  TextTranslator(const TextTranslator&) = delete;
  TextTranslator& operator=(const TextTranslator&) = delete;

  // Throws an InputError unless the models were trained for hints.
  void use_glossary(Glossary glossary);

  // The best translation of each line.
  std::vector<std::string> translate(std::span<const std::string> lines);

  // The three steps of translate(), apart so that several ranks can share the decoding.
  //
  // Finds the line's tag, takes its markup out, cuts the line into segments of tokens, and appends
  // those to `window`. `file` and `number` locate the line in an error message.
  void add_line(std::string_view line, std::string_view file, int64_t number, Window& window);
  // Returns the hypotheses of each segment, by beam search or by sampling.
  std::vector<Hypotheses> decode(const Window& window, const BatchControl& given = {}) const;
  // Returns the translations of each line of the window, from the `results` of decode().
  std::vector<std::vector<LineOutput>> join(const Window& window,
                                            std::span<const Hypotheses> results) const;

  // Returns the tokens of a translation that is to be scored. If `text` begins with no language
  // token, that of options.prefix is put before it.
  TokenIds encode_output(std::string_view text);

  bool has_glossary() const { return cutter_.has_glossary(); }
  const std::vector<Model>& models() const { return models_; }
  const Vocabularies& vocabularies() const { return models_.front().vocabularies; }
  const TranslationOptions& options() const { return options_; }
  const Translator& of_tokens() const { return translator_; }
  Tagger& tagger() { return tagger_; }

 private:
  // Refuses an output without a language token, if the model needs one.
  void check_names_language(const TokenIds& output);
  // `sources` and `results` begin with those of the part's segments.
  SegmentResult result_of(const LinePart& part, std::span<const TokenIds> sources,
                          std::span<const Hypotheses> results) const;

  std::vector<Model> models_;
  TranslationOptions options_;
  Translator translator_;
  Tagger tagger_;
  LineCutter cutter_;
  MarkedLine::Options marking_;
  LineFinisher finisher_;
  TokenIds prefix_;
  bool has_warned_ = false;  // with --force, check_names_language() warns only once
};

}  // namespace attend
