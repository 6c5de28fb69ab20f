#pragma once

#include <filesystem>
#include <memory>

#include "checkpoint/manifest.h"
#include "data/vocabulary/vocabulary.h"
#include "model/transformer.h"

namespace attend {

// A checkpoint or an averaged model, ready to translate. It must have this vocabulary. It
// changes nothing outside the model, so tf32 also needs the caller's set_math_mode().
std::unique_ptr<Transformer> load_model(const std::filesystem::path& folder,
                                        const Manifest& manifest, const Vocabulary& vocabulary,
                                        at::Device device, Precision precision);

}  // namespace attend
