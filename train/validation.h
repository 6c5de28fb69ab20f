#pragma once

#include <optional>
#include <string>

#include "comm/world.h"
#include "data/dataset.h"
#include "model/transformer.h"

namespace attend {

struct ValidationResult {
  std::string set;
  double nll;                  // nats a target token
  std::optional<double> bleu;  // unless the beam is 0
};

// Each rank takes every world.size()-th pair, and all get the result for the whole set.
ValidationResult validate(World& world, const Transformer& model, const Vocabulary& vocabulary,
                          const ValidationSet& set, int64_t beam, int64_t micro_batch_tokens);

}  // namespace attend
