#include "decode/target_probabilities.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <cmath>

#include "core/device/host_copy.h"
#include "decode/token_candidates.h"

namespace attend {
namespace {

// fp32 [tokens]. The logits, [tokens, vocabulary], exist a few rows at a time.
at::Tensor by_one_model(const Transformer& model, const Inputs& inputs) {
  const int64_t rows = model.device().is_cpu() ? 128 : 2048;
  const std::vector hidden = model.forward(inputs).hidden.split(rows);
  const std::vector targets = inputs.targets().to(at::kLong).unsqueeze(1).split(rows);
  std::vector<at::Tensor> parts(hidden.size());
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i] = model.logits(hidden[i]).log_softmax(1, at::kFloat).gather(1, targets[i]);
  }
  return at::cat(parts).squeeze(1);
}

}  // namespace

std::vector<float> target_log_probabilities(std::span<const Transformer* const> models,
                                            const PackedBatch& batch) {
  const at::NoGradGuard no_gradients;
  const at::Device device = models.front()->device();
  const Inputs inputs = Inputs(batch, {}, device.is_cuda()).to(device);
  std::vector<at::Tensor> each;
  for (const Transformer* model : models) each.push_back(by_one_model(*model, inputs));
  const at::Tensor mean = at::stack(to_host(each)).logsumexp(0).sub(std::log(models.size()));
  std::vector values(mean.const_data_ptr<float>(), mean.const_data_ptr<float>() + mean.numel());
  std::ranges::for_each(values, check_log_probability);
  return values;
}

}  // namespace attend
