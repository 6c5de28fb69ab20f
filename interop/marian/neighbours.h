#pragma once

#include <filesystem>
#include <optional>

#include "interop/foreign_vocabulary.h"

// The files beside a model of Marian's: as Marian writes them, and as OPUS-MT and Mozilla publish
// them.
namespace attend::marian {

// The one model that the folder's decoder.yml names.
std::filesystem::path only_model_in(const std::filesystem::path& folder);

// Fills in the vocabularies and the segmenters that the user has not named.
void find_vocabularies(const std::filesystem::path& model, VocabularyFiles& files);

// The binary shortlist, if there is just one.
std::optional<std::filesystem::path> find_shortlist(const std::filesystem::path& model);

}  // namespace attend::marian
