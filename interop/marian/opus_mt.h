#pragma once

#include <filesystem>

#include "data/vocabulary/vocabulary.h"

namespace attend {

// The OPUS-MT releases that are marked "normalization" come with a preprocess.sh, which maps
// typographic and East Asian punctuation to ASCII before SentencePiece. Their vocabularies lack
// those marks. Returns that mapping if `folder` has such a script, which is never run, and else
// none.
decltype(Vocabulary::Parts::replacements) opus_mt_replacements(const std::filesystem::path& folder);

}  // namespace attend
