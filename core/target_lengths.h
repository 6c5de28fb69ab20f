#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>

namespace attend {

inline constexpr int64_t kExtraTokens = 50;  // the paper's limit is the source's length and these

// How long the targets of some training pairs are, which search must allow their model to write.
// It matters where a script is spelled in bytes, at three tokens a character.
struct TargetLengths {
  double ratio = 1;     // no target has more than this times its source's tokens, and kExtraTokens
  int64_t longest = 0;  // tokens

  bool operator==(const TargetLengths&) const = default;
  void add_pair(int64_t source, int64_t target);
  void add(const TargetLengths& other);
  // For a model without a record, such as an imported one: three times the source, as in Marian.
  TargetLengths or_assumed() const { return longest > 0 ? *this : TargetLengths{3, 1024}; }

  // The tokens to allow for a source of so many, before the extra ones. `longest` bounds them, so
  // that one lopsided pair does not let a long sentence's output run on for thousands.
  int64_t for_source(int64_t source) const;
};

void to_json(nlohmann::ordered_json& json, const TargetLengths& lengths);
void from_json(const nlohmann::ordered_json& json, TargetLengths& lengths);

}  // namespace attend
