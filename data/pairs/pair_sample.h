#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/random.h"
#include "core/side.h"

namespace attend {

// A seeded sample of at most `pairs` of the pairs that it is offered, all equally likely.
class PairSample {
 public:
  // Only the start of a longer sentence is kept, which bounds the memory of the sample.
  static constexpr size_t kMostBytesOfSentence = 2048;

  explicit PairSample(int64_t pairs) : most_pairs_(pairs) {}

  // Returns the pair's index in the sample, if it is taken. A later pair may take that place.
  std::optional<size_t> offer(std::string_view source, std::string_view target);
  // The sampled sentences: each source, followed by its target.
  std::vector<std::string> take_lines() { return std::move(lines_); }
  BothSides<int64_t> bytes_offered() const { return bytes_; }

 private:
  uint64_t most_pairs_;
  uint64_t offered_ = 0;
  BothSides<int64_t> bytes_{};
  Random random_{derive_key("vocabulary sample", {})};
  std::vector<std::string> lines_;
};

}  // namespace attend
