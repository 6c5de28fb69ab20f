#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "data/vocabulary/vocabulary.h"
#include "decode/beam_search.h"
#include "model/transformer.h"

namespace attend {

// Translates with one model, or with the mean of the probabilities of several that share a
// vocabulary and a device.
class Translator {
 public:
  // `batch_tokens` bounds the source tokens of a batch times the beam; 0 suits it to the device.
  Translator(std::vector<const Transformer*> models, TokenId end_id, const SearchOptions& options,
             int64_t batch_tokens = 0);

  // The most tokens that a source sentence may have, without </s>.
  int64_t longest_input() const;

  // In the order of `sources`, which have no </s>. An empty source gives an empty hypothesis.
  // `done` is told after each batch how many sentences are translated.
  std::vector<Hypothesis> translate(std::span<const Sentence> sources,
                                    const std::function<void(int64_t)>& done = {}) const;

 private:
  std::vector<Hypothesis> translate_batch(const PackedSentences& sources) const;

  std::vector<const Transformer*> models_;
  TokenId end_id_;
  SearchOptions options_;
  int64_t batch_tokens_;
};

}  // namespace attend
