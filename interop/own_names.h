#pragma once

#include <filesystem>

#include "interop/whole_model.h"

// Any model as safetensors under attend's own names, beside its config and its vocabulary.
namespace attend {

void export_under_own_names(const WholeModel& model, const std::filesystem::path& folder);

bool is_under_own_names(const std::filesystem::path& folder);
WholeModel import_under_own_names(const std::filesystem::path& folder);

}  // namespace attend
