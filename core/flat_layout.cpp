#include "core/flat_layout.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/base/arithmetic.h"
#include "core/base/errors.h"

namespace attend {

int64_t elements_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

int64_t FlatLayout::add(std::string name, Shape shape) {
  entries_.push_back({std::move(name), std::move(shape), size_});
  size_ += entries_.back().elements();
  return entries_.back().offset;
}

void FlatLayout::align() {
  size_ = round_up(size_, 64);
}

const FlatLayout::Entry& FlatLayout::at(const std::string& name) const {
  const auto entry = std::ranges::find(entries_, name, &Entry::name);
  if (entry == entries_.end()) throw InputError("the model has no tensor named '{}'", name);
  return *entry;
}

int64_t FlatLayout::parameters() const {
  int64_t count = 0;
  for (const Entry& entry : entries_) count += entry.elements();
  return count;
}

}  // namespace attend
