#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "data/prepare/cleaner.h"
#include "data/prepare/pair_linker.h"
#include "data/prepare/parallel_text.h"
#include "data/vocabulary/encoder.h"

namespace attend {

// Encodes text on several threads, while the calling thread reads the text and takes the results.
class EncodingPool {
 public:
  EncodingPool(const Vocabularies& vocabularies, int64_t threads);

  // Calls `take` for each pair in the order of the text, however many threads there are. Shows its
  // progress under `label`. The threads also do PairLinker::align().
  void encode(ParallelText& text, const std::string& label, const PairLinker& linker,
              const std::function<void(const EncodedPair&)>& take);

 private:
  const Vocabularies& vocabularies_;
  std::vector<std::unique_ptr<Encoder>> encoders_;  // made when first needed
};

}  // namespace attend
