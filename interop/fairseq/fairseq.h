#pragma once

#include <filesystem>

#include "interop/foreign_vocabulary.h"

namespace attend {

// A checkpoint of fairseq's Transformer. Dictionaries that are not given are looked for beside it.
// What attend cannot express is an InputError that gives every reason.
WholeModel import_fairseq(const std::filesystem::path& file, const VocabularyFiles& files);

}  // namespace attend
