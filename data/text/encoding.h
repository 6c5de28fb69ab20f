#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "data/text/byte_stream.h"

namespace attend {

// Converts UTF-16 that has a byte order mark. Refuses UTF-32.
ByteStreamPtr as_utf8(ByteStreamPtr stream);

// Counts the lines that are not UTF-8: a few are damage, and many mean another encoding.
class EncodingCheck {
 public:
  // Returns whether the line is UTF-8. `number` is its place in the file.
  bool add(std::string_view line, int64_t number);
  // Throws an InputError if, so far, over 1% of all lines and over half of the non-ASCII lines are
  // invalid. One or two are tolerated unless they are most of the file.
  void refuse_if_too_many_invalid(const std::string& file) const;

 private:
  int64_t lines_ = 0;
  int64_t non_ascii_ = 0;  // valid or not
  int64_t invalid_ = 0;
  int64_t first_invalid_ = 0;
};

}  // namespace attend
