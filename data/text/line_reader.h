#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "data/text/byte_stream.h"

namespace attend {

inline constexpr size_t kMostLineBytes = 1 << 20;

// Returns the decompressed stream. Reads its first bytes, to refuse a file that is plainly not
// text.
ByteStreamPtr unpacked(ByteStreamPtr file);

// The UTF-8 text of a file that may be compressed, and may be UTF-16. Reads its first bytes.
ByteStreamPtr as_text(ByteStreamPtr file);

// Cuts text into lines. Only LF ends one. A CR before it, and a byte order mark at the start of the
// text, are dropped.
class LineReader {
 public:
  explicit LineReader(ByteStream& text) : text_(text) {}

  // The next line, without its end. False after the last.
  bool next(std::string& line);

  bool would_wait() const {
    return unread_.find('\n') == std::string_view::npos && text_.would_wait();
  }
  bool was_cut() const { return was_cut_; }  // whether the last line was cut to kMostLineBytes
  int64_t lines_read() const { return lines_read_; }

 private:
  void refuse_other_line_ends(std::string_view first_line) const;

  ByteStream& text_;
  std::string_view unread_;  // the rest of the last block
  bool was_cut_ = false;
  int64_t lines_read_ = 0;
};

}  // namespace attend
