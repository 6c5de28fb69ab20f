#include "core/flat_layout.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/base/errors.h"

namespace attend {

int64_t elements_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Range FlatLayout::Entry::rows_within(Range flat) const {
  const Range common = overlap(flat, range_of({0, shape.front()}));
  if (common.empty()) return {};
  return {(common.begin - offset) / row_size(), (common.end - offset) / row_size()};
}

int64_t FlatLayout::add(std::string name, Shape shape, ParameterRole role) {
  entries_.push_back({std::move(name), std::move(shape), size_, role});
  size_ += entries_.back().elements();
  return entries_.back().offset;
}

void FlatLayout::append(const FlatLayout& next) {
  size_ = next.size_;
  entries_.insert(entries_.end(), next.entries_.begin(), next.entries_.end());
}

void FlatLayout::append_frozen(const FlatLayout& frozen) {
  frozen_from_ = size_;
  append(frozen);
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

int64_t FlatLayout::trainable_parameters() const {
  int64_t count = 0;
  for (const Entry& entry : entries_) count += is_frozen(entry) ? 0 : entry.elements();
  return count;
}

}  // namespace attend
