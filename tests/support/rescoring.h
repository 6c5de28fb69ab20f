#pragma once

#include <ATen/core/grad_mode.h>

#include "model/transformer.h"
#include "tests/support/loss.h"

namespace attend {

// log p(output </s> | source) by the training path: all positions at once, with no cache.
inline double rescore(const Transformer& model, const TokenIds& source, const TokenIds& output,
                      TokenId end_id) {
  const at::NoGradGuard no_gradients;
  PackedBatch batch;
  batch.source.add(source, end_id);
  batch.target.add(output, end_id);
  return -loss_and_backward(model, Inputs(batch).to(model.device()), /*smoothing=*/0)[1]
              .item<double>();
}

}  // namespace attend
