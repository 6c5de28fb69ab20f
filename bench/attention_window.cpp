// Times forward and backward of base's self-attention, with a window of 32 and without, on one
// sentence of 512 tokens and one of 4,096.
#include <ATen/ops/randn.h>
#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <cstdio>

#include "core/base/progress.h"
#include "model/inputs.h"
#include "model/ops/autograd.h"

namespace attend {
namespace {

double median_seconds(int64_t tokens, int64_t window) {
  const ComputePlan plan{kernels::cpu_kernels()};
  const kernels::Heads heads{8, 64, 64};
  PackedBatch batch;
  batch.source.add(TokenIds(tokens - 1), 0);
  const ops::SentenceSpans spans = Inputs(batch).source().spans;
  const at::Tensor values = at::randn({tokens, 3 * 512});
  const at::Tensor gradient = at::randn({tokens, 512});
  std::vector<double> seconds(window > 0 ? 31 : 3);
  for (double& round : seconds) {
    const at::Tensor qkv = values.detach().requires_grad_();
    const Stopwatch clock;
    ops::backpropagate(ops::attention(plan, {qkv}, {}, {heads, spans, spans, {false, window}}),
                       gradient);
    round = clock.seconds();
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

}  // namespace
}  // namespace attend

int main() try {
  mallopt(M_MMAP_MAX, 0);  // freed memory is kept, as in attend
  mallopt(M_TRIM_THRESHOLD, -1);
  for (const int64_t window : {32, 0}) {
    const double short_one = attend::median_seconds(512, window);
    const double long_one = attend::median_seconds(4096, window);
    fmt::print("window {}: {:.2f} ms and {:.2f} ms, {:.1f} times as long\n", window,
               1e3 * short_one, 1e3 * long_one, long_one / short_one);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
