#pragma once

#include <filesystem>

#include "interop/whole_model.h"

// The folder of a Hugging Face MarianMTModel, as OPUS-MT publishes them. What one side cannot
// express is an InputError that gives every reason.
namespace attend {

void export_marian(const WholeModel& model, const std::filesystem::path& folder);
WholeModel import_marian(const std::filesystem::path& folder);

}  // namespace attend
