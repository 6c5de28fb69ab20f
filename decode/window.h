#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/hash.h"
#include "core/base/random.h"
#include "core/packed_batch.h"

namespace attend {

// Batches are made within a window, whatever the number of ranks, so neither that nor a resume
// changes a bit of the output. It is also what two ranks redo after a kill.
inline constexpr int64_t kLinesOfWindow = 4000;

// How much of the input has been read.
struct InputPosition {
  int64_t lines = 0;
  int64_t segments = 0;  // which number the samples
  uint64_t hash = 0;     // of all that text

  void add_to_hash(std::string_view text) { hash = mix64(hash) ^ hash64(text); }
};

// What the output of a line is made of, in order. A part is text that comes through as it is, or
// else stands for the translation of the next segment. A blank line has no parts.
using LineParts = std::vector<std::optional<std::string>>;

// Some lines of the input, as the segments that are decoded one by one.
struct Window {
  InputPosition begin;
  InputPosition end;
  std::vector<TokenIds> segments;
  std::vector<TokenIds>
      targets;  // [segments]: what is to be scored, or else what each output must begin with

  // These stay on the rank that read them.
  std::vector<LineParts> lines;  // if they are to be translated
  std::vector<std::string> target_texts;
  std::vector<bool> is_too_long_to_score;  // [segments], which are then empty
  std::optional<double> fraction_read;     // of the input, at its end
  bool is_last = false;
};

}  // namespace attend
