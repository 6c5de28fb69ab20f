#pragma once

#include <memory>
#include <string>

#include "core/base/guard.h"
#include "core/source_profile.h"
#include "data/text/sentence_reader.h"
#include "data/vocabulary/vocabulary.h"
#include "decode/rounds.h"
#include "decode/tagger.h"

namespace attend {

struct SourceText {
  std::string path;
  TextForm form = TextForm::kAny;
  Guard guard;  // against text that is not split as a model of pre-split text needs it
};

// Writes one line for each line of `input`, or its list.
std::unique_ptr<TextTask> translation_task(const Translator& translator,
                                           const Vocabulary& vocabulary,
                                           const SourceProfile& sources, const SourceText& input,
                                           const Tagger& tagger, const TextOptions& options);

}  // namespace attend
