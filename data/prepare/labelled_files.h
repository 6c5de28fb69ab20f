#pragma once

#include <string>

#include "data/pairs/pair_reader.h"

namespace attend {

// What --name, --tag and --alignments say of a corpus or a set. Each may be empty.
struct Labels {
  std::string name;
  std::string tag;
  std::string alignments;  // a file in the Pharaoh format
};

struct LabelledFiles {
  ParallelFiles files;
  Labels labels;
  bool keeps_noise = false;  // of a training corpus: its NoiseRules drop nothing
};

struct TaggedPair {
  TextPair text;
  std::string tag;
};

}  // namespace attend
