#pragma once

#include <memory>

#include "model/transformer.h"

namespace attend {

inline const ModelConfig kSmallModel{
    .encoder_layers = 2, .decoder_layers = 2, .d_model = 16, .d_ff = 24, .heads = 2};

// Each way in which a model can depart from the paper's, alone.
inline std::vector<ModelConfig> model_variants() {
  std::vector<ModelConfig> variants(13, kSmallModel);
  variants[1].norm = NormPlace::kPre;
  variants[2].attention_window = 2;
  variants[3].d_k = 3;
  variants[3].d_v = 11;
  variants[4].positions = Positions::kLearned;
  variants[5].activation = Activation::kSwish;
  variants[6].rotary = true;
  variants[7].qk_norm = QkNorm::kAll;
  variants[8].tied_embeddings = TiedEmbeddings::kNone;
  variants[9].positions = Positions::kFairseq;
  variants[9].start_token = 1;
  variants[10].decoder_d_ff = 8;
  variants[11].decoder_kind = variants[12].decoder_kind = kSsruKind;
  variants[12].norm = NormPlace::kPre;
  return variants;
}

inline std::unique_ptr<Transformer> random_model(
    const ModelConfig& config, int64_t vocabulary_size,
    const kernels::Kernels& kernels = kernels::cpu_kernels(), uint64_t seed = 1,
    at::ScalarType type = at::kFloat) {
  auto model = std::make_unique<Transformer>(config, token_space(config, vocabulary_size),
                                             ComputePlan{kernels});
  model->parameters().allocate(at::kCPU, type, /*with_gradients=*/true);
  model->parameters().initialize(seed);
  return model;
}

}  // namespace attend
