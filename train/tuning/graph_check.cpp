#include "train/tuning/graph_check.h"

#include <ATen/ops/zeros.h>

#include <algorithm>

#include "core/base/errors.h"
#include "train/forward_backward.h"

namespace attend {

// As in a run, a shape is captured that has never run eagerly. The batch that is compared is
// another of that shape: stale tokens, offsets or dropout keys would show.
double replay_difference(const kernels::Kernels& kernels, const OpTestCase& test) {
  ModelConfig config = test.model;
  config.encoder_layers = config.decoder_layers = 1;
  // A whole vocabulary would only take memory and time here.
  const int64_t vocabulary_size = std::min<int64_t>(test.vocabulary_size, 1000);
  PackedBatch compared = test.batch;
  for (PackedSentences* side : {&compared.source, &compared.target}) {
    for (TokenId& token : side->tokens) token %= vocabulary_size;
  }
  Transformer model(config, token_space({}, vocabulary_size), {kernels});
  model.parameters().allocate(test.device, test.dtype, /*with_gradients=*/true);
  model.parameters().initialize(test.seed);
  const at::Tensor& gradients = model.parameters().buffers().gradients;
  const int64_t middle = model.decoder().first_offset();

  const at::Tensor sums = at::zeros({2}, at::dtype(at::kDouble).device(test.device));
  const auto results = [&](ForwardBackward& pass, const PackedBatch& batch, uint64_t key) {
    gradients.zero_();
    sums.zero_();
    at::Tensor at_middle;
    pass.run(batch, key, [&](int64_t offset) {
      if (offset == middle) at_middle = gradients.slice(0, middle).clone();
    });
    std::vector found{sums.clone(), at_middle};
    for (const FlatLayout::Entry& entry : model.parameters().layout().entries()) {
      found.push_back(gradients.narrow(0, entry.offset, entry.elements()).clone());
    }
    return found;
  };
  PackedBatch reversed = compared;
  for (PackedSentences* side : {&reversed.source, &reversed.target}) {
    std::ranges::reverse(side->tokens);
    std::ranges::reverse(side->offsets);
    for (int32_t& offset : side->offsets) offset = side->size() - offset;
  }
  const Objective objective(/*label_smoothing=*/0.1);
  ForwardBackward pass(model, objective, sums, {middle, 0});
  // The compared batch leaves some of its shape's pairs empty.
  BatchShape shape = fixed_shape_for(compared.shape(), config.length_limit());
  shape.sentences += 64;
  BatchShape larger = shape;
  larger.source_tokens += 64;
  pass.capture_graphs({larger, shape});
  results(pass, reversed, 1);
  const std::vector<at::Tensor> replayed = results(pass, compared, 2);
  if (pass.replays() != 2) throw Error("no graph was replayed");
  pass.release_graphs();  // so the next runs eagerly
  return largest_difference(replayed, results(pass, compared, 2));
}

}  // namespace attend
