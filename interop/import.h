#pragma once

#include <filesystem>

#include "interop/foreign_vocabulary.h"

namespace attend {

// Reads whichever kind of model `path` is, or is the folder or the archive of. An archive is
// unpacked into a hidden folder beside `out` meanwhile.
WholeModel import_model(const std::filesystem::path& path, const VocabularyFiles& files,
                        const std::filesystem::path& out);

}  // namespace attend
