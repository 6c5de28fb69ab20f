#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "data/noise/noise_rules.h"
#include "data/text/sentence_reader.h"

namespace attend {

enum class DropReason : uint8_t {
  kInvalidUtf8,
  kMalformed,
  kColumns,
  kEmpty,
  kTooLong,
  kRatio,
  kMojibake,
  kFewLetters,
  kUntranslated,
  kWrongLanguage,
  kUnknown,
  kDuplicate,
  kHeldOut,
  kOverlap
};

// As the manifest spells them.
inline constexpr std::array kDropReasons{
    "invalid_utf8", "malformed", "columns",     "empty",        "too_long",
    "ratio",        "mojibake",  "few_letters", "untranslated", "wrong_language",
    "unknown",      "duplicate", "held_out",    "overlap"};

constexpr const char* name_of(DropReason reason) {
  return kDropReasons[static_cast<size_t>(reason)];
}

DropReason drop_reason_for(Flaw flaw);  // `flaw` must not be kNone
DropReason drop_reason_for(Noise noise);
bool is_noise(DropReason reason);

// The start of both sides on one line, which is safe to print: "A dog runs. ||| Ein Hund läuft."
std::string excerpt_of(const SentencePair& pair);

// Counts the dropped pairs of a corpus by reason, with the first few of each.
class DroppedPairs {
 public:
  void add(DropReason reason, int64_t line, const SentencePair& pair);

  const LineExamples& operator[](DropReason reason) const {
    return lines_[static_cast<size_t>(reason)];
  }
  std::map<std::string, int64_t> counts() const;
  // A line for each reason that has dropped something, and below it the text of some noise.
  void log() const;

 private:
  std::array<LineExamples, kDropReasons.size()> lines_;
  std::array<std::vector<std::string>, kDropReasons.size()> excerpts_;
};

}  // namespace attend
