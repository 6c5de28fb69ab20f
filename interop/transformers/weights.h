#pragma once

#include <filesystem>

#include "core/config/config.h"
#include "interop/files/named_tensors.h"

namespace attend {

// Those of a MarianMTModel's folder, in fp32, under attend's names and in its order of channels.
// There is always an output bias, and the last token is <pad>. Sets `model.positions`, which only
// the tensors tell.
NamedTensors read_transformers_weights(const std::filesystem::path& folder, ModelConfig& model,
                                       BothSides<int64_t> sizes);

}  // namespace attend
