#pragma once

#include <vector>

#include "data/batch_plan.h"
#include "model/transformer.h"

namespace attend {

// The yardstick for a step: how long its GEMMs with the weights would take by themselves,
// forward and backward, in LibTorch's own BLAS on this rank's share of the machine.
class GemmRate {
 public:
  // Times each shape of the model, for about `seconds` in all but at least twice.
  GemmRate(const Transformer& transformer, int64_t passes, int64_t micro_batch_tokens,
           double seconds);

  double operations(TokenCounts tokens) const;  // multiplications and additions
  double seconds(TokenCounts tokens) const;

 private:
  struct Weights {
    int64_t inputs;
    int64_t outputs;
    TokenCounts uses;  // how many matrices of this shape a token of each side meets
    double operations_per_second = 0;

    double operations(TokenCounts tokens) const;
  };
  std::vector<Weights> shapes_;
};

}  // namespace attend
