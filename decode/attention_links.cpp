#include "decode/attention_links.h"

#include <ATen/core/grad_mode.h>

#include <numeric>

#include "core/device/host_copy.h"
#include "model/loss/guided_alignment.h"

namespace attend {
namespace {

struct AttentionReading {
  AlignmentHeads heads;
  // 0 reads a token's link where the decoder predicts the token. 1 reads it a step later, where
  // the token is the decoder's input.
  int64_t shift;
};

// Without guidance, attention shows a token's link best once the decoder knows the token, in a
// middle layer (Chen et al. 2020).
AttentionReading reading_for(const Model& model) {
  const ModelConfig& config = model.transformer->config();
  if (getenv("AL")) return {{atoi(getenv("AL")), config.heads}, atoi(getenv("AS"))};
  if (model.manifest.text.trained_with.contains(kGuidedAlignmentKey))
    return {GuidedAlignment::head_of(config), 0};
  return {{(config.decoder_layers - 1) / 2, config.heads}, 1};
}

// `weights` are one target token's, over its source without the </s>.
void add_links_of_token(int32_t target, std::span<const float> weights, Hypothesis& hypothesis) {
  constexpr float kLeastShareOfLargest = 0.05;
  const float total = std::reduce(weights.begin(), weights.end(), 1e-20F);
  const float least = kLeastShareOfLargest * std::ranges::max(weights);
  for (int32_t source = 0; source < std::ssize(weights); ++source) {
    if (weights[source] > least) hypothesis.links.push_back({source, target, weights[source] / total});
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
  const auto [heads, shift] = reading_for(model);
  const Inputs inputs = Inputs(batch, {}, device.is_cuda()).to(device);
  const at::Tensor weights =
      to_host({model.transformer->forward(inputs, {}, {.alignment_heads = heads}).alignment}).front();
  for (size_t i = 0; const auto& [source, hypothesis] : translations) {
    const int64_t first_row = batch.target.offsets[i++] + shift;
    for (int32_t token = 0; token < std::ssize(hypothesis.tokens); ++token) {
      const float* const row = weights.const_data_ptr<float>() + (first_row + token) * weights.size(1);
      add_links_of_token(token, {row, source.size()}, hypothesis);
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
