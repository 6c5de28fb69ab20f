#include "train/auto/hardware.h"

#include <ATen/Parallel.h>
#include <ATen/Version.h>

#include "core/device/gpu.h"
#include "core/device/precision.h"

namespace attend {
namespace {

// The rate with bf16 is fitted on a Zen 5. The other two are estimates.
double flops_of_cores(const RuntimeConfig& runtime) {
  const double of_one = uses_cpu_bf16_gemm(runtime, at::kCPU)  ? Hardware::kFlopsOfBf16Core
                        : at::get_cpu_capability() == "AVX512" ? 2.2e11
                                                               : 1.2e11;
  return of_one * std::pow(at::get_num_threads(), 0.8);  // threads share a step worse than ranks
}

// Fitted on an H100. The other cards are scaled by the peak rates of their tensor cores.
double flops_of_card(const RuntimeConfig& runtime, at::Device device) {
  const gpu::Card card = gpu::card(device.index());
  const bool is_for_data_centers = card.capability >= 90 && card.capability < 120;
  const double of_one = is_for_data_centers ? 5.1e12 : card.capability == 80 ? 2.4e12 : 1.1e12;
  const double of_type = choose_precision(runtime, device) != at::kFloat ? 1
                         : runtime.precision == Precision::kTf32         ? 0.5
                                                                         : 0.1;
  return of_one * of_type * card.multiprocessors;
}

}  // namespace

Hardware Hardware::of(World& world, const RuntimeConfig& runtime, at::Device device) {
  double own = 0;
  world.together(
      [&] { own = device.is_cuda() ? flops_of_card(runtime, device) : flops_of_cores(runtime); });
  const int64_t slowest = world.min(static_cast<int64_t>(own));  // it sets the pace of all
  return {1.0 * slowest * world.size(), device.is_cuda(), world.size()};
}

// Beside its GEMMs, whose work goes with d_model², a step has work that goes with d_model. The two
// take equally long at `width_of_half_speed`. A GPU also needs some time for even the least step.
double Hardware::step_seconds(double step_flops, int64_t d_model) const {
  const double width_of_half_speed = is_gpu ? 400 : 120;
  return (is_gpu ? 0.002 : 0) + step_flops / flops * (1 + width_of_half_speed / d_model);
}

}  // namespace attend
