#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/guard.h"
#include "interop/whole_model.h"

namespace attend {

// Returns the reasons why `program` cannot run a model of that shape as attend does. Empty if it
// can.
std::vector<std::string> settings_beyond(Deploy program, const ModelConfig& model);

struct ExportOptions {
  std::string format;    // as --format names it; empty for the one that suits the model
  bool is_int8 = false;  // only for CTranslate2
  Guard guard;
};

// Writes the model into the empty `folder`, and returns the format's name.
std::string export_model(const WholeModel& model, const std::filesystem::path& folder,
                         const ExportOptions& options);

}  // namespace attend
