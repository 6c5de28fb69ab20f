#include "model/sinusoids.h"

#include <ATen/ops/zeros.h>

#include <bit>
#include <cmath>

namespace attend {

at::Tensor Sinusoids::table(int64_t positions, at::Device device) {
  const std::scoped_lock lock(mutex_);
  if (tables_.empty() || tables_.back().size(0) < positions) {
    const auto rows =
        static_cast<int64_t>(std::bit_ceil<uint64_t>(std::max<int64_t>(positions, 256)));
    const at::Tensor table = at::zeros({rows, d_model_}, at::kFloat);
    auto values = table.accessor<float, 2>();
    const int64_t span = kind_ == Positions::kSinusoidal ? d_model_ : d_model_ - 2;
    const int64_t first = kind_ == Positions::kFairseq ? 2 : 0;
    for (int64_t channel = 0; kind_ != Positions::kNone && channel < d_model_; ++channel) {
      const double period = std::pow(10000.0, static_cast<double>(channel - channel % 2) / span);
      for (int64_t row = 0; row < rows; ++row) {
        const double angle = (first + row) / period;
        values[row][channel] = channel % 2 == 0 ? std::sin(angle) : std::cos(angle);
      }
    }
    tables_.push_back(table.to(device));
  }
  return tables_.back();
}

}  // namespace attend
