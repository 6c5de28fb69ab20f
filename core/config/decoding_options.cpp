#include "core/config/decoding_options.h"

#include <algorithm>
#include <cmath>

namespace attend {

int64_t SearchOptions::length_limit(int64_t source_length) const {
  return std::max<int64_t>(lengths.for_source(source_length) + extra_length, 1);
}

double SearchOptions::length_penalty(int64_t length) const {
  return std::pow(penalty == LengthPenalty::kPaper ? (5.0 + length) / 6 : length, alpha);
}

}  // namespace attend
