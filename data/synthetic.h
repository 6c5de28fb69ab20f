#pragma once

#include <cstdint>

#include "data/dataset.h"

namespace attend {

// Random tokens for timing, the same on every rank: about `tokens` on each side. Sentences have
// WMT14's lengths, 30 on average with a long tail, but none over `longest`. No file is left behind.
Dataset synthetic_dataset(int64_t vocabulary_size, int64_t tokens, int64_t longest);

}  // namespace attend
