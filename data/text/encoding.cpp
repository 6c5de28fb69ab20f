#include "data/text/encoding.h"

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "data/text/utf8.h"

namespace attend {
namespace {

using namespace std::string_view_literals;

// A lone surrogate becomes a byte that is not UTF-8, so that its line counts as broken.
class FromUtf16 : public ByteFilter {
 public:
  FromUtf16(ByteStreamPtr input, bool is_big_endian)
      : ByteFilter(std::move(input)), is_big_endian_(is_big_endian) {}

 private:
  std::string_view produce() override {
    for (block_.clear(); block_.empty();) {
      const std::string_view bytes = input().read();
      if (bytes.empty() && (first_byte_ || high_surrogate_ != 0)) {
        throw InputError("{} is truncated: its UTF-16 ends inside a character", name());
      }
      if (bytes.empty()) break;
      for (const uint8_t byte : bytes) {
        if (first_byte_) add(is_big_endian_ ? *first_byte_ << 8 | byte : byte << 8 | *first_byte_);
        first_byte_ = first_byte_ ? std::nullopt : std::optional(byte);
      }
    }
    return block_;
  }

  void add(char32_t unit) {
    const char32_t high = std::exchange(high_surrogate_, 0);
    const bool is_low = (unit & 0xFC00) == 0xDC00;
    if (is_low != (high != 0)) block_ += '\xFF';
    if (is_low) {
      if (high != 0) append_utf8(0x10000 + ((high & 0x3FF) << 10 | (unit & 0x3FF)), block_);
    } else if ((unit & 0xFC00) == 0xD800) {
      high_surrogate_ = unit;
    } else {
      append_utf8(unit, block_);
    }
  }

  bool is_big_endian_;
  std::optional<uint8_t> first_byte_;
  char32_t high_surrogate_ = 0;
  std::string block_;
};

void refuse_what_is_not_text(ByteStream& stream) {
  constexpr size_t kTarMarkAt = 257;
  const std::string_view start = stream.peek().substr(0, 4096);
  const bool is_tar =
      start.find('\0') < kTarMarkAt && start.find("ustar", kTarMarkAt) == kTarMarkAt;
  if (is_tar || start.starts_with("PK\3\4")) {
    throw InputError("{} is a {} archive, where text was expected: unpack it", stream.name(),
                     is_tar ? "tar" : "zip");
  }
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) {
    throw InputError("{} is UTF-32: convert it with iconv -f utf-32 -t utf-8", stream.name());
  }
}

// An accented letter beside a plain one, or typographic punctuation. Bytes that are the usual
// debris of damaged UTF-8 do not count.
bool looks_like_latin1(std::string_view line) {
  const auto is_letter = [&](size_t at) {
    return at < line.size() && (line[at] | 0x20) >= 'a' && (line[at] | 0x20) <= 'z';
  };
  bool found = false;
  for (size_t at = 0; at < line.size(); ++at) {
    const auto byte = static_cast<uint8_t>(line[at]);
    if (byte < 0x80) continue;
    if (byte >= 0xFE || byte == 0xC3) return false;
    found |= is_letter(at - 1) || is_letter(at + 1);
  }
  return found;
}

}  // namespace

ByteStreamPtr as_utf8(ByteStreamPtr stream) {
  refuse_what_is_not_text(*stream);
  const bool is_big_endian = stream->starts_with("\xFE\xFF");
  const bool has_mark = is_big_endian || stream->starts_with("\xFF\xFE");
  const std::string_view start = stream->peek().substr(0, 4096);
  const int64_t zeros = std::ranges::count(start, '\0');
  // FF FE is also what broken bytes often are. UTF-16 has a zero in every space and line end.
  const bool has_plain_lines = zeros == 0 && std::ranges::count(start, '\n') > 0 &&
                               is_valid_utf8(start.substr(2 * int{has_mark}, 64));
  if (has_mark && !has_plain_lines) {
    return std::make_unique<FromUtf16>(std::move(stream), is_big_endian);
  }
  const bool has_wide_line_end = start.find("\n\0"sv) != std::string_view::npos ||
                                 start.find("\0\n"sv) != std::string_view::npos;
  if (zeros >= 4 && (4 * zeros > std::ssize(start) ||
                     (has_wide_line_end && zeros > 3 * std::ranges::count(start, '\n')))) {
    throw InputError(
        "{} is full of zero bytes: it is not text, or is UTF-16 without a byte order mark. Convert "
        "that with iconv -f utf-16le -t utf-8",
        stream->name());
  }
  return stream;
}

bool EncodingCheck::add(std::string_view line) {
  ++lines_;
  if (is_ascii(line)) return true;
  if (is_valid_utf8(line)) {
    ++beyond_ascii_;
    return true;
  }
  if (invalid_++ == 0) first_invalid_ = lines_;
  if (looks_like_latin1(line)) ++like_latin1_;
  return false;
}

void EncodingCheck::judge(const std::string& file) const {
  // English has so few accents that its share of such lines is small, but German's never is.
  const bool is_latin1 =
      like_latin1_ > beyond_ascii_ && like_latin1_ * (like_latin1_ >= 3 ? 100 : 5) > lines_;
  if (!is_latin1 && (invalid_ < 3 || 2 * invalid_ <= lines_)) return;
  throw InputError(
      "{}, line {}: not UTF-8, like {} of the first {} lines. If the file is Latin-1 or "
      "Windows-1252, convert it with iconv -f windows-1252 -t utf-8",
      file, first_invalid_, invalid_, lines_);
}

}  // namespace attend
