#pragma once

#include <filesystem>

#include "core/base/json_file.h"
#include "core/config/config.h"
#include "core/flat_layout.h"

namespace attend {

// Upgrades `manifest`, the parsed manifest.json of the checkpoint `folder`, from an earlier
// release's fields to the present ones. It may read the run's metrics, and changes no file.
void migrate_manifest(Json& manifest, const std::filesystem::path& folder);

// Returns the shape of the stored tensor `name` without its unused rows. Earlier releases imported
// a source and a target vocabulary as one, and padded the target's tables to that joint size.
Shape shape_in_use(std::string_view name, Shape stored, const ModelConfig& model);

}  // namespace attend
