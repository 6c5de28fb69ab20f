#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/guard.h"
#include "interop/whole_model.h"

// The folder of a Hugging Face MarianMTModel, as OPUS-MT publishes them. A pre-norm model has the
// same files, and is a PegasusForConditionalGeneration: the same network but for its norms. What
// one side cannot express is an InputError that gives every reason.
namespace attend {

// Returns the reasons why neither MarianMTModel nor Pegasus can express the model. Empty if one
// can.
std::vector<std::string> settings_beyond_transformers(const ModelConfig& model);

void export_for_transformers(const WholeModel& model, const std::filesystem::path& folder,
                             Guard guard);
// Like export_for_transformers(), but refuses a pre-norm model, which would become a Pegasus.
void export_as_marian_mt_model(const WholeModel& model, const std::filesystem::path& folder,
                               Guard guard);
WholeModel import_from_transformers(const std::filesystem::path& folder, Guard guard);

}  // namespace attend
