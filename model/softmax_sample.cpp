#include "model/softmax_sample.h"

#include <algorithm>
#include <numeric>

#include "core/base/random.h"
#include "model/output_head.h"

namespace attend {

SoftmaxSample::SoftmaxSample(const std::vector<bool>& is_target, int64_t classes, int64_t further,
                             uint64_t key)
    : pieces_(round_up(classes, kTableTile)), columns_(classes) {
  std::iota(pieces_.begin(), pieces_.end(), 0);
  const std::span others = std::ranges::stable_partition(std::span(pieces_).first(classes),
                                                         [&](TokenId id) { return is_target[id]; });
  targets_ = classes - std::ssize(others);
  for (TokenId column = 0; column < targets_; ++column) columns_[pieces_[column]] = column;

  widen_to(targets_ + further);
  drawn_ = std::min(width_, classes) - targets_;
  Random random(key);
  for (int64_t i = 0; i < drawn_; ++i)  // the start of a Fisher-Yates shuffle
    std::swap(others[i], others[i + random.below(others.size() - i)]);
  drawn_multiplicity_ = static_cast<float>(others.size()) / std::max<int64_t>(drawn_, 1);
}

void SoftmaxSample::widen_to(int64_t columns) {
  width_ = std::clamp(round_up(columns, kTableTile), width_, std::ssize(pieces_));
}

}  // namespace attend
