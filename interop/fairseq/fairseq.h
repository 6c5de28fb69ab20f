#pragma once

#include <filesystem>

#include "interop/foreign_vocabulary.h"

namespace attend {

// Reads a checkpoint of fairseq's Transformer. Dictionaries that `files` does not name are looked
// for beside `file`. If attend cannot express the model, an InputError gives every reason.
WholeModel import_fairseq(const std::filesystem::path& file, const VocabularyFiles& files);

}  // namespace attend
