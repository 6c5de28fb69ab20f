#pragma once

#include <array>
#include <string>

#include "core/base/random.h"
#include "data/noise/noise_rules.h"
#include "data/pairs/pair_source.h"

// Bad pairs made from a corpus's own, which show a classifier what to look for.
namespace attend {

enum class Fault : uint8_t {
  kMisaligned,
  kPartlyMisaligned,
  kSourceCutShort,
  kTargetCutShort,
  kHalfTranslated
};

inline constexpr std::array kFaultNames{"misaligned", "partly_misaligned", "source_cut_short",
                                        "target_cut_short", "half_translated"};

// `stranger` is another pair of the corpus, which lends its text to a misaligned one. Returns
// nothing if `pair` is too short to be spoiled in this way.
std::optional<TextPair> with_fault(Fault fault, const SentencePair& pair,
                                   const SentencePair& stranger, Random& random);

}  // namespace attend
