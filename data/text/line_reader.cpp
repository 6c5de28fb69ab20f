#include "data/text/line_reader.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/text/decompress.h"
#include "data/text/encoding.h"
#include "data/text/other_formats.h"

namespace attend {

ByteStreamPtr unpacked(ByteStreamPtr file) {
  file = decompressed(std::move(file));
  refuse_binary_formats(*file);
  return file;
}

ByteStreamPtr as_text(ByteStreamPtr file) {
  return as_utf8(unpacked(std::move(file)));
}

bool LineReader::next(std::string& line) {
  constexpr size_t kEndlessBytes = size_t{1} << 30;
  constexpr size_t kKeptBytes = kMostLineBytes + 8;  // with room for a BOM and a CR
  line.clear();
  bool has_line_feed = false;
  for (size_t bytes = 0; !has_line_feed;) {
    if (unread_.empty()) unread_ = text_.read();
    if (unread_.empty()) break;
    const std::string_view part = unread_.substr(0, unread_.find('\n'));
    has_line_feed = part.size() < unread_.size();
    unread_.remove_prefix(part.size() + (has_line_feed ? 1 : 0));
    line += part.substr(0, kKeptBytes - line.size());
    bytes += part.size();
    if (bytes > kEndlessBytes) {
      refuse_other_line_ends(line);
      throw InputError("{}, line {}: no end after 1 GiB: expected text, a sentence a line",
                       text_.name(), lines_read_ + 1);
    }
  }
  if (lines_read_ == 0 && line.starts_with(kByteOrderMark)) line.erase(0, kByteOrderMark.size());
  if (!has_line_feed && line.empty()) return false;
  // A file with CR-only line ends is one line, to which an editor may have added an LF.
  if (lines_read_ == 0 && (!has_line_feed || (std::ranges::count(line, '\r') > 2 &&
                                              unread_.empty() && text_.peek().empty()))) {
    refuse_other_line_ends(line);
  }
  if (line.ends_with('\r')) line.pop_back();
  was_cut_ = line.size() > kMostLineBytes;
  if (was_cut_) line.resize(utf8_prefix(line, kMostLineBytes).size());
  ++lines_read_;
  return true;
}

void LineReader::refuse_other_line_ends(std::string_view first_line) const {
  if (trimmed(first_line).find('\r') == std::string_view::npos) return;
  throw InputError(
      "{} has CR-only line ends, as old Macs wrote them: convert it with tr '\\r' '\\n'",
      text_.name());
}

}  // namespace attend
