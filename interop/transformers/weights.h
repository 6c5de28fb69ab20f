#pragma once

#include <filesystem>

#include "core/config/config.h"
#include "interop/files/named_tensors.h"

namespace attend {

// Returns the weights in a MarianMTModel's folder, in fp32, under attend's names and in attend's
// order of channels. `sizes` are the vocabularies' sizes, with <pad>. The result always has an
// output bias, of zeros if the file has none. Sets `model.positions`, which only the tensors tell.
NamedTensors read_transformers_weights(const std::filesystem::path& folder, ModelConfig& model,
                                       BothSides<int64_t> sizes);

}  // namespace attend
