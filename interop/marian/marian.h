#pragma once

#include <filesystem>

#include "interop/foreign_vocabulary.h"

// The files of Marian itself: model.npz, its vocabularies, and a decoder.yml that names them. What
// one side cannot express is an InputError that gives every reason.
namespace attend {

inline constexpr const char* kMarianDecoderFile = "decoder.yml";

// `path` is the .npz or the .bin, or a folder with a decoder.yml. Files that are not given are
// looked for beside it.
WholeModel import_marian(const std::filesystem::path& path, VocabularyFiles files);

// Returns the reasons why Marian cannot express a model of that shape. Empty if it can.
std::vector<std::string> settings_beyond_marian(const ModelConfig& model);

void export_marian_npz(const WholeModel& model, const std::filesystem::path& folder, Guard guard);

}  // namespace attend
