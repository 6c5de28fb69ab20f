#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/vocabulary/segmenter.h"

namespace attend {

enum class Normalization {
  kNfc,   // see NfcRules
  kNfkc,  // SentencePiece's nmt_nfkc, which also folds look-alikes: 10⁶ becomes 106
};

struct LearningOptions {
  SegmenterType type = SegmenterType::kBpe;
  Normalization normalization = Normalization::kNfc;
  // The share of the text's characters that get a piece of their own. By default it suits the text.
  std::optional<double> character_coverage;
  bool may_grow = false;  // the size is raised if single characters would take over a third of it
};

// The size of a vocabulary that suits so many bytes of text: --vocab-size auto.
int64_t pieces_for(int64_t bytes);

// Learns `size` pieces, or as many as the text yields. Id 0 is </s>, 1 is <unk>, and the next 256
// are the bytes that spell any character without a piece of its own.
Segmenter learn_segmenter(std::vector<std::string> lines, int64_t size,
                          const LearningOptions& options = {});

}  // namespace attend
