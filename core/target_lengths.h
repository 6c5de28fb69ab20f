#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>

namespace attend {

// The paper limits a translation to its source's length plus so many tokens.
inline constexpr int64_t kExtraTokens = 50;

// How long the targets of some training pairs are, which search must allow their model to write.
// It matters where a script is spelled in bytes, at three tokens a character.
struct TargetLengths {
  // The least ratio, from 1 up, for which every pair has target <= ratio * source + kExtraTokens.
  double ratio = 1;
  int64_t longest = 0;  // tokens of the longest target; 0 if there is no record

  bool operator==(const TargetLengths&) const = default;
  void add_pair(int64_t source, int64_t target);  // lengths in tokens
  void add(const TargetLengths& other);
  // These lengths, or for a model without a record, such as an imported one, Marian's rule of three
  // times the source.
  TargetLengths or_assumed() const { return longest > 0 ? *this : TargetLengths{3, 1024}; }

  // The tokens to allow for a source of `source` tokens, before the extra tokens are added:
  // min(ceil(ratio * source), max(longest, source)). The bound keeps one lopsided pair from letting
  // a long sentence's output run on for thousands of tokens.
  int64_t for_source(int64_t source) const;
};

void to_json(nlohmann::ordered_json& json, const TargetLengths& lengths);
void from_json(const nlohmann::ordered_json& json, TargetLengths& lengths);

}  // namespace attend
