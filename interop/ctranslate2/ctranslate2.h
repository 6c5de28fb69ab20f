#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "interop/whole_model.h"

// The folder that ctranslate2.Translator loads.
namespace attend {

// Returns the reasons why CTranslate2 cannot express a model of that shape. Empty if it can.
std::vector<std::string> settings_beyond_ctranslate2(const ModelConfig& model);

// Throws an InputError with every such reason. With `is_int8`, matrices are stored in 8 bits.
void export_for_ctranslate2(const WholeModel& model, const std::filesystem::path& folder,
                            bool is_int8);

}  // namespace attend
