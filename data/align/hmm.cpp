#include "data/align/hmm.h"

#include <algorithm>
#include <numeric>

namespace attend {
namespace {

constexpr int64_t kJumpReach = Jumps::kReach;

// to[i] is the sum over k of from[i + direction * k] times the weight of a jump by k. `from` has
// kJumpReach zeros before it and after it.
void convolve(const float* from, const Jumps& jumps, int64_t direction, std::span<float> to) {
  const float everywhere =
      std::reduce(from, from + to.size()) * jumps.far / static_cast<float>(to.size());
  std::array<float, 2 * kJumpReach + 1> weights = jumps.near;
  if (direction < 0) std::ranges::reverse(weights);
  float* __restrict const sums = to.data();
  for (int64_t i = 0; i < std::ssize(to); ++i) {
    float sum = everywhere;
    for (int64_t k = 0; k < std::ssize(weights); ++k) sum += weights[k] * from[i + k - kJumpReach];
    sums[i] = sum;
  }
}

// Also clears what would become subnormal, which is slow.
void normalize(std::span<float> values) {
  const float scale = 1 / std::reduce(values.begin(), values.end());
  for (float& value : values) value = value * scale < 1e-20F ? 0 : value * scale;
}

}  // namespace

// A place is a state's number plus 1. The walk begins at place 0, and ends by a jump past the last.
void replace_with_posteriors(Emissions& emissions, const Jumps& jumps) {
  const int64_t states = emissions.states;
  const int64_t places = states + 1;
  const int64_t words = std::ssize(emissions.unlinked);
  thread_local std::vector<float> memory;
  memory.assign((2 * words + 5) * places + 2 * kJumpReach, 0);
  const auto row = [&](int64_t index) { return std::span(memory).subspan(index * places, places); };
  const std::span scale = row(0);  // makes the jumps from each place sum to 1
  const std::span moved = row(1);
  const std::span backward = row(2);
  // The forward weights after `word` words: of all paths, and of those whose last word is linked.
  const auto forward = [&](int64_t word) { return row(3 + 2 * word); };
  const auto forward_linked = [&](int64_t word) { return row(2 + 2 * word); };
  float* const padded = memory.data() + (2 * words + 4) * places + kJumpReach;

  std::fill_n(padded + 1, states, 1.0F);
  convolve(padded, jumps, 1, scale);
  for (float& value : scale) value = 1 / value;

  forward(0)[0] = 1;
  for (int64_t word = 1; word <= words; ++word) {
    const float* const emitted = &emissions.linked[(word - 1) * states];
    const float unlinked = emissions.unlinked[word - 1];
    const std::span before = forward(word - 1);
    const std::span linked = forward_linked(word);
    const std::span all = forward(word);
    normalize(before);
    for (int64_t i = 0; i < places; ++i) padded[i] = before[i] * scale[i];
    convolve(padded, jumps, -1, moved);
    for (int64_t i = 1; i < places; ++i) linked[i] = moved[i] * emitted[i - 1];
    for (int64_t i = 0; i < places; ++i) all[i] = linked[i] + before[i] * unlinked;
  }

  for (int64_t i = 0; i < places; ++i) {
    backward[i] = jumps.far / static_cast<float>(places) +
                  (places - i <= kJumpReach ? jumps.near[kJumpReach + places - i] : 0);
  }
  padded[0] = 0;
  for (int64_t word = words; word >= 1; --word) {
    float* const emitted = &emissions.linked[(word - 1) * states];
    const float unlinked = emissions.unlinked[word - 1];
    const std::span linked = forward_linked(word);
    const std::span before = forward(word - 1);
    normalize(backward);
    float total = 0;
    for (int64_t i = 0; i < places; ++i) total += (linked[i] + before[i] * unlinked) * backward[i];
    for (int64_t i = 1; i < places; ++i) {
      padded[i] = emitted[i - 1] * backward[i];
      emitted[i - 1] = linked[i] * backward[i] / total;
    }
    convolve(padded, jumps, 1, moved);
    for (int64_t i = 0; i < places; ++i) backward[i] = moved[i] * scale[i] + backward[i] * unlinked;
  }
}

}  // namespace attend
