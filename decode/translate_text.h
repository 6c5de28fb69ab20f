#pragma once

#include "data/text/sentence_reader.h"
#include "decode/rounds.h"
#include "decode/text_translator.h"

namespace attend {

struct SourceText {
  std::string path;
  TextForm form = TextForm::kAny;
  // Whether to translate the lines that have arrived, rather than wait for a full window.
  bool is_interactive = false;
};

// Writes one line for each line of `input`, or its n-best list.
std::unique_ptr<TextTask> translation_task(TextTranslator& translator, const SourceText& input);

}  // namespace attend
