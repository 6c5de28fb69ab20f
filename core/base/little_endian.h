#pragma once

#include <bit>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/errors.h"

// Numbers as other programs' binary files hold them.
namespace attend {

static_assert(std::endian::native == std::endian::little);

template <class Number>
void append_numbers(std::span<const Number> numbers, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(numbers.data()), numbers.size_bytes());
}

// Reads a file's content from its start. Reading past its end is an InputError that names `origin`.
class ByteCursor {
 public:
  ByteCursor(std::string_view bytes, std::string_view origin) : rest_(bytes), origin_(origin) {}

  std::string_view bytes(uint64_t count, size_t each = 1) {
    if (count > rest_.size() / each) throw InputError("{} is cut short, or damaged", origin_);
    const std::string_view taken = rest_.substr(0, count * each);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <class Number>
  std::vector<Number> numbers(uint64_t count) {
    const std::string_view taken = bytes(count, sizeof(Number));
    std::vector<Number> all(count);
    if (count > 0) std::memcpy(all.data(), taken.data(), taken.size());
    return all;
  }
  template <class Number>
  Number number() {
    return numbers<Number>(1).front();
  }
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
  std::string_view origin_;
};

}  // namespace attend
