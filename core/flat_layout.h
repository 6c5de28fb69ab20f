#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace attend {

using Shape = std::vector<int64_t>;

int64_t elements_of(const Shape& shape);

// Where named tensors lie in one flat buffer. Weights, gradients and Adam's moments share a layout.
// It never reaches a file: files and hashes hold the tensors by name.
class FlatLayout {
 public:
  struct Entry {
    std::string name;
    Shape shape;
    int64_t offset;

    int64_t elements() const { return elements_of(shape); }
  };

  // Places a tensor right after the last, and returns its offset.
  int64_t add(std::string name, Shape shape);
  // Leaves a gap that belongs to no tensor.
  void skip(int64_t elements) { size_ += elements; }
  // Skips to where vector loads and GEMMs like a tensor to start.
  void align();

  const std::vector<Entry>& entries() const { return entries_; }
  const Entry& at(const std::string& name) const;
  int64_t size() const { return size_; }  // with the gaps
  int64_t parameters() const;             // without

 private:
  std::vector<Entry> entries_;
  int64_t size_ = 0;
};

}  // namespace attend
