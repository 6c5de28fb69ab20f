#pragma once

#include <vector>

#include "core/base/errors.h"
#include "core/config/config.h"
#include "core/packed_batch.h"
#include "core/side.h"

namespace attend {

// All that a model and its search need to know of the vocabularies.
struct TokenSpace {
  BothSides<int64_t> sizes;  // the rows of each side's embedding table
  BothSides<TokenId> end;    // the id of </s>
  // The decoder's first input. kNoToken is a zero vector; an imported model may start from a token.
  TokenId start = kNoToken;
  // The softmax of training and search is over the first `classes` target ids. These are all target
  // ids, except the <pad> that ends the vocabulary of a model from transformers.
  int64_t classes = 0;
  // Target ids that have a probability, but are output only if a prefix forces them.
  std::vector<TokenId> masked;
};

// The one place that reads model.pad_token and model.start_token. Where there are real
// vocabularies, Vocabularies::token_space() calls this.
inline TokenSpace token_space(const ModelConfig& model, BothSides<int64_t> sizes,
                              BothSides<TokenId> end = {}) {
  const int64_t pad_start = model.pad_token == PadToken::kStart ? sizes.target - 1 : kNoToken;
  if (model.start_token >= sizes.target) {
    throw InputError("model.start_token is past the vocabulary's {} pieces", sizes.target);
  }
  return {.sizes = sizes,
          .end = end,
          .start = static_cast<TokenId>(model.start_token.value_or(pad_start)),
          .classes = sizes.target - (model.pad_token == PadToken::kNone ? 0 : 1)};
}
inline TokenSpace token_space(const ModelConfig& model, int64_t joint_size) {
  return token_space(model, {joint_size, joint_size});
}

}  // namespace attend
