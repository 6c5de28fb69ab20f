#pragma once

#include "data/stream/stages.h"
#include "data/stream/transform.h"

namespace attend {

// Turns a pair round, as train.both_directions_epochs asks.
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
