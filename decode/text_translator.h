#pragma once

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

  // The best translation of each line.
  std::vector<std::string> translate(std::span<const std::string> lines);

  // Its three steps, which several ranks can share. The first finds the line's tag, and cuts the
  // line into segments of tokens; `file` and `number` say where it is, for a refusal. The second
  // searches, or samples. The third gives the outputs of each line of the window.
  void add_line(std::string_view line, std::string_view file, int64_t number, Window& window);
  std::vector<Hypotheses> decode(const Window& window, const BatchControl& control = {}) const;
  std::vector<std::vector<LineOutput>> join(const Window& window,
                                            std::span<const Hypotheses> results) const;

  // The tokens of a given translation, to be scored, after any language token of options.prefix.
  TokenIds encode_output(std::string_view text);

  const std::vector<Model>& models() const { return models_; }
  const Vocabularies& vocabularies() const { return models_.front().vocabularies; }
  const TranslationOptions& options() const { return options_; }
  const Translator& of_tokens() const { return translator_; }
  Tagger& tagger() { return tagger_; }

 private:
  void check_names_language(const TokenIds& output);

  std::vector<Model> models_;
  TranslationOptions options_;
  Translator translator_;
  Tagger tagger_;
  LineCutter cutter_;
  TokenIds prefix_;
  bool was_overruled_ = false;  // by --force
};

}  // namespace attend
