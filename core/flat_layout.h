#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/arithmetic.h"

namespace attend {

using Shape = std::vector<int64_t>;

int64_t elements_of(const Shape& shape);

// Optimizers treat them differently. Embeddings are tables of tokens or positions; vectors are
// biases and LayerNorm's gains.
enum class ParameterRole { kEmbedding, kMatrix, kVector };

// Where named tensors lie in one flat buffer. Weights, gradients and optimizer state share a
// layout. It never reaches a file: files and hashes hold the tensors by name.
class FlatLayout {
 public:
  static constexpr int64_t kAlignment = 64;

  struct Entry {
    std::string name;
    Shape shape;
    int64_t offset;
    ParameterRole role;

    int64_t elements() const { return elements_of(shape); }
    int64_t row_size() const { return elements() / shape.front(); }
    // Where these rows lie in the flat buffer.
    Range range_of(Range rows) const {
      return {offset + rows.begin * row_size(), offset + rows.end * row_size()};
    }
    // The rows inside a range of the flat buffer that cuts through none.
    Range rows_within(Range flat) const;
  };

  // Places a tensor right after the last, and returns its offset.
  int64_t add(std::string name, Shape shape, ParameterRole role);
  // Leaves a gap that belongs to no tensor.
  void skip(int64_t elements) { size_ += elements; }
  // Skips to where vector loads and GEMMs like a tensor to start: to a multiple of kAlignment. With
  // `parts`, all before that can be cut into so many equal parts that start at such places too.
  void align(int64_t parts = 1) { size_ = round_up(size_, kAlignment * parts); }

  // Goes on with a layout that began by skipping all of this one.
  void append(const FlatLayout& next);
  // Ends this layout with that of the frozen tensors. So gradients, optimizer state and traffic
  // concern one range, the first.
  void append_frozen(const FlatLayout& frozen);
  Range trainable() const { return {0, frozen_from_.value_or(size_)}; }
  bool is_frozen(const Entry& entry) const { return entry.offset >= trainable().end; }

  const std::vector<Entry>& entries() const { return entries_; }
  const Entry& at(const std::string& name) const;
  Range all() const { return {0, size_}; }
  int64_t size() const { return size_; }  // with the gaps
  int64_t parameters() const;             // without
  int64_t trainable_parameters() const;

 private:
  std::vector<Entry> entries_;
  int64_t size_ = 0;
  std::optional<int64_t> frozen_from_;
};

}  // namespace attend
