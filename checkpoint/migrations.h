#pragma once

#include <filesystem>

#include "core/base/json_file.h"
#include "core/config/config.h"
#include "core/flat_layout.h"

namespace attend {

// Gives the manifest.json that an earlier release wrote into `folder` today's fields. It changes no
// file.
void migrate_manifest(Json& manifest, const std::filesystem::path& folder);

// Earlier releases imported two vocabularies as one, and filled the target's tables up to its size
// with rows that nothing reads. This is a stored tensor's shape without those rows.
Shape shape_in_use(std::string_view name, Shape stored, const ModelConfig& model);

}  // namespace attend
