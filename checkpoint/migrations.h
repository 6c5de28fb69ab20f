#pragma once

#include <filesystem>

#include "core/base/json_file.h"

namespace attend {

// Gives the manifest.json that an earlier release wrote into `folder` today's fields. It changes no
// file.
void migrate_manifest(Json& manifest, const std::filesystem::path& folder);

}  // namespace attend
