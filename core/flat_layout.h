#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/arithmetic.h"

namespace attend {

using Shape = std::vector<int64_t>;

int64_t elements_of(const Shape& shape);

// The kinds of parameters, which optimizers treat differently. Embeddings are tables of tokens or
// positions; vectors are biases and LayerNorm's gains.
enum class ParameterRole { kEmbedding, kMatrix, kVector };

// Where named tensors lie in one flat buffer. Weights, gradients and optimizer state share a
// layout. It never reaches a file: files and hashes hold the tensors by name.
class FlatLayout {
 public:
  static constexpr int64_t kAlignment = 64;

  struct Entry {
    std::string name;
    Shape shape;
    int64_t offset;  // of the tensor's first element in the flat buffer
    ParameterRole role;

    int64_t elements() const { return elements_of(shape); }
    int64_t row_size() const { return elements() / shape.front(); }
    // Where these rows lie in the flat buffer.
    Range range_of(Range rows) const {
      return {offset + rows.begin * row_size(), offset + rows.end * row_size()};
    }
    // The tensor's rows that lie in `flat`, a range of the flat buffer that must cut through no
    // row.
    Range rows_within(Range flat) const;
  };

  // Places a tensor right after the last, and returns its offset.
  int64_t add(std::string name, Shape shape, ParameterRole role);
  // Leaves a gap that belongs to no tensor.
  void skip(int64_t elements) { size_ += elements; }
  // Skips to the next multiple of kAlignment * `parts` elements. Vector loads and GEMMs like a
  // tensor to start there, and all that lies before can be cut into `parts` equal, aligned parts.
  void align(int64_t parts = 1) { size_ = round_up(size_, kAlignment * parts); }

  // Adds the entries of `next`, which must have begun with a skip() of this layout's size.
  void append(const FlatLayout& next);
  // Like append(), and marks the added tensors as frozen. They must come last, so that gradients,
  // optimizer state and traffic concern only the range trainable().
  void append_frozen(const FlatLayout& frozen);
  Range trainable() const { return {0, frozen_from_.value_or(size_)}; }
  bool is_frozen(const Entry& entry) const { return entry.offset >= trainable().end; }

  const std::vector<Entry>& entries() const { return entries_; }
  const Entry& at(const std::string& name) const;
  Range all() const { return {0, size_}; }
  int64_t size() const { return size_; }  // in elements, with the gaps
  int64_t parameters() const;             // the elements of all tensors, without the gaps
  int64_t trainable_parameters() const;

 private:
  std::vector<Entry> entries_;
  int64_t size_ = 0;
  std::optional<int64_t> frozen_from_;
};

}  // namespace attend
