#pragma once

#include <cstdint>

#include "data/pairs/pair_reader.h"

namespace attend {

// Warns if one of a corpus's first pairs reads like "en" and "de", or "Source" and "German text".
class HeaderCheck {
 public:
  explicit HeaderCheck(const ParallelFiles& files) : files_(files) {}

  void add(const TextPair& pair, int64_t line);

 private:
  const ParallelFiles& files_;
  int pairs_left_ = 5;  // a title may come first
};

}  // namespace attend
