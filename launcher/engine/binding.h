#pragma once

#include <cstdint>
#include <optional>

#include "comm/world.h"

namespace attend {

// Binds this rank to its share of the cores that the ranks of its host have in common, and sets its
// number of threads. Without `threads` it gets one for each core of that share.
void bind_to_cores(World& world, std::optional<int64_t> threads);

}  // namespace attend
