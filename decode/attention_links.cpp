#include "decode/attention_links.h"

#include <ATen/core/grad_mode.h>

#include <numeric>

#include "core/device/host_copy.h"
#include "model/loss/guided_alignment.h"

namespace attend {
namespace {

// Without guidance, the last layer of a deep decoder looks further afield than the one before it
// (Garg et al. 2019). In a shallow decoder only the last layer finds the source word.
AlignmentHeads aligning_heads_of(const Model& model) {
  constexpr int64_t kLayersOfDeepDecoder = 4;
  const ModelConfig& config = model.transformer->config();
  if (model.manifest.text.trained_with.contains(kGuidedAlignmentKey))
    return GuidedAlignment::head_of(config);
  const bool is_deep = config.decoder_layers >= kLayersOfDeepDecoder;
  return {.layer = config.decoder_layers - (is_deep ? 2 : 1), .count = config.heads};
}

// `weights` are one target token's, over its source without the </s>.
void add_links_of_token(int32_t target, std::span<const float> weights, Hypothesis& hypothesis) {
  constexpr float kLeastShareOfLargest = 0.05;
  const float total = std::reduce(weights.begin(), weights.end(), 1e-20F);
  const float least = kLeastShareOfLargest * std::ranges::max(weights);
  for (int32_t source = 0; source < std::ssize(weights); ++source) {
    if (weights[source] > least)
      hypothesis.links.push_back({source, target, weights[source] / total});
  }
}

void add_links_of_batch(const Model& model, std::span<const SourceAndHypothesis> translations) {
  const at::NoGradGuard no_gradients;
  PackedBatch batch;
  for (const auto& [source, hypothesis] : translations) {
    batch.source.add(source, model.vocabularies.source().end_id());
    batch.target.add(hypothesis.tokens, model.vocabularies.target().end_id());
  }
  const at::Device device = model.transformer->device();
  const AlignmentHeads heads = aligning_heads_of(model);
  const Inputs inputs = Inputs(batch, {}, device.is_cuda()).to(device);
  const at::Tensor weights =
      to_host({model.transformer->forward(inputs, {}, {.alignment_heads = heads}).alignment})
          .front();
  for (size_t i = 0; const auto& [source, hypothesis] : translations) {
    const int64_t first_row = batch.target.offsets[i++];
    const at::Tensor own = weights.narrow(0, first_row, std::ssize(hypothesis.tokens))
                               .narrow(1, 0, std::ssize(source));
    // Heads rest on a few tokens, such as the full stop. Those count for less.
    const at::Tensor balanced = own.div(own.sum(0).add(0.1)).contiguous();
    for (int32_t token = 0; token < own.size(0); ++token) {
      add_links_of_token(token,
                         {balanced.const_data_ptr<float>() + token * own.size(1), source.size()},
                         hypothesis);
    }
  }
}

}  // namespace

void add_attention_links(const Model& model, std::span<const SourceAndHypothesis> translations) {
  constexpr size_t kTokensOfBatch = 4096;  // an n-best list may be long
  while (!translations.empty()) {
    size_t count = 0;
    for (size_t tokens = 0; count < translations.size() && tokens < kTokensOfBatch; ++count)
      tokens += translations[count].source.size() + translations[count].hypothesis.tokens.size();
    add_links_of_batch(model, translations.first(count));
    translations = translations.subspan(count);
  }
}

}  // namespace attend
