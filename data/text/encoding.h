#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "data/text/byte_stream.h"

namespace attend {

// Converts UTF-16 that has a byte order mark, and refuses what begins like no text at all.
ByteStreamPtr as_utf8(ByteStreamPtr stream);

// Tells a file in another encoding, which is refused, from UTF-8 with a few broken bytes.
class EncodingCheck {
 public:
  // Returns whether the line is UTF-8.
  bool add(std::string_view line);
  // Throws an InputError if the lines so far are those of another encoding.
  void judge(const std::string& file) const;

 private:
  int64_t lines_ = 0;
  int64_t beyond_ascii_ = 0;  // and valid
  int64_t invalid_ = 0;
  int64_t like_latin1_ = 0;
  int64_t first_invalid_ = 0;
};

}  // namespace attend
