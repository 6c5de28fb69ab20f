#pragma once

#include <filesystem>

#include "interop/foreign_vocabulary.h"

namespace attend {

// Reads a model of Marian, fairseq, transformers or attend export. `path` is the model's file, its
// folder, or an archive. An archive is unpacked into a temporary hidden folder beside `out`.
WholeModel import_model(const std::filesystem::path& path, const VocabularyFiles& files,
                        const std::filesystem::path& out);

}  // namespace attend
