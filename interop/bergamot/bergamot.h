#pragma once

#include <filesystem>

#include "core/base/guard.h"
#include "interop/whole_model.h"

// Bergamot is the translation engine of Firefox. It is a fork of Marian that computes in 8 bits.
namespace attend {

namespace bergamot {

inline constexpr const char* kConfigFile = "config.yml";

// The engine's output projection needs a multiple of this many rows. Export fills the target's
// table up to that with rows whose bias is marian::kAddedPadBias, and import drops those.
inline constexpr int64_t kRowsOfTile = 8;

}  // namespace bergamot

// Both return the reasons why the engine cannot run such a model. Empty if it can.
std::vector<std::string> settings_beyond_bergamot(const ModelConfig& model);
std::vector<std::string> vocabularies_beyond_bergamot(const Vocabularies& vocabularies);

void export_for_bergamot(const WholeModel& model, const std::filesystem::path& folder, Guard guard);

}  // namespace attend
