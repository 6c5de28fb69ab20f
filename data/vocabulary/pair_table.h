#pragma once

#include <bit>
#include <cstdint>
#include <vector>

namespace attend {

// A hash map from two ids to a third, in one flat array: subword sampling looks up a few pairs for
// each character of the training text.
class PairTable {
 public:
  static constexpr int32_t kAbsent = -1;

  void insert(int32_t left, int32_t right, int32_t value) {
    if (4 * used_ >= slots_.size()) grow();
    Slot& slot = slots_[place_of(left, right)];
    used_ += slot.value == kAbsent ? 1 : 0;
    slot = {left, right, value};
  }

  int32_t find(int32_t left, int32_t right) const { return slots_[place_of(left, right)].value; }

 private:
  struct Slot {
    int32_t left = 0;
    int32_t right = 0;
    int32_t value = kAbsent;
  };

  // The index of that pair's slot, or else of the free slot where the pair would go.
  size_t place_of(int32_t left, int32_t right) const {
    const uint64_t key = static_cast<uint64_t>(left) << 32 | static_cast<uint32_t>(right);
    size_t at = key * 0x9e3779b97f4a7c15 >> (64 - std::countr_zero(slots_.size()));
    while (slots_[at].value != kAbsent && (slots_[at].left != left || slots_[at].right != right))
      at = (at + 1) & (slots_.size() - 1);
    return at;
  }

  void grow() {
    std::vector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.value != kAbsent) slots_[place_of(slot.left, slot.right)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(16);  // a power of two
  size_t used_ = 0;
};

}  // namespace attend
