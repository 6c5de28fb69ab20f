#pragma once

#include "data/stream/stages.h"
#include "data/stream/transform.h"

namespace attend {

// Swaps the source and target of the pairs that is_reversed() picks.
class ReversePairs : public Transform {
 public:
  explicit ReversePairs(DataConfig config) : config_(std::move(config)) {}

  void apply(Example& example, Random& /*random*/) const override {
    if (is_reversed(example.pair, example.epoch, config_))
      std::swap(example.tokens.source, example.tokens.target);
  }

 private:
  DataConfig config_;
};

}  // namespace attend
