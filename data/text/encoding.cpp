#include "data/text/encoding.h"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/errors.h"
#include "core/base/utf8.h"

namespace attend {
namespace {

// An unpaired surrogate becomes the byte FF, so that its line counts as invalid UTF-8. ICU's
// default, U+FFFD, would hide the damage.
class FromUtf16 : public ByteFilter {
 public:
  FromUtf16(ByteStreamPtr input, const std::string& encoding) : ByteFilter(std::move(input)) {
    UErrorCode status = U_ZERO_ERROR;
    from_.adoptInstead(ucnv_open(encoding.c_str(), &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    ucnv_setToUCallBack(from_.getAlias(), keep_unpaired, nullptr, nullptr, nullptr, &status);
    ucnv_setSubstChars(to_.getAlias(), "\xFF", 1, &status);
    if (status > U_ZERO_ERROR) throw Error("cannot convert {}: {}", encoding, u_errorName(status));
  }

 private:
  static void keep_unpaired(const void* /*context*/, UConverterToUnicodeArgs* arguments,
                            const char* /*bytes*/, int32_t /*length*/,
                            UConverterCallbackReason reason, UErrorCode* status) {
    if (reason != UCNV_ILLEGAL || *status == U_TRUNCATED_CHAR_FOUND) return;
    constexpr UChar kUnpaired = 0xDC00;
    *status = U_ZERO_ERROR;
    ucnv_cbToUWriteUChars(arguments, &kUnpaired, 1, 0, status);
  }

  std::string_view produce() override {
    for (block_.clear(); block_.empty() && !at_end_;) {
      const std::string_view bytes = input().read();
      at_end_ = bytes.empty();
      block_.resize(2 * bytes.size() + 8);  // 3 bytes for 2, and a character begun earlier
      const char* source = at_end_ ? "" : bytes.data();
      char* target = block_.data();
      UErrorCode status = U_ZERO_ERROR;
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, target + block_.size(), &source,
                     source + bytes.size(), pivot_.data(), &pivot_source_, &pivot_target_,
                     pivot_.data() + pivot_.size(), /*reset=*/0, static_cast<UBool>(at_end_),
                     &status);
      if (status > U_ZERO_ERROR) {
        throw InputError("{} is truncated: its UTF-16 ends inside a character", name());
      }
      block_.resize(target - block_.data());
    }
    return block_;
  }

  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_source_ = pivot_.data();
  UChar* pivot_target_ = pivot_.data();
  bool at_end_ = false;
  std::string block_;
};

}  // namespace

ByteStreamPtr as_utf8(ByteStreamPtr stream) {
  const std::string_view header = stream->peek_header();
  UErrorCode status = U_ZERO_ERROR;
  const char* marked = ucnv_detectUnicodeSignature(
      header.data(), static_cast<int32_t>(header.size()), nullptr, &status);
  const std::string encoding = marked != nullptr ? marked : "";
  if (encoding.starts_with("UTF-32")) {
    throw InputError("{} is UTF-32: convert it with iconv -f utf-32 -t utf-8", stream->name());
  }
  return encoding.starts_with("UTF-16") ? std::make_unique<FromUtf16>(std::move(stream), encoding)
                                        : std::move(stream);
}

bool EncodingCheck::add(std::string_view line, int64_t number) {
  ++lines_;
  // UTF-16 may well be valid UTF-8, but has a zero byte beside each LF. One that only ends a line
  // is taken for a stray terminator.
  const bool is_wide =
      line.starts_with('\0') || (line.ends_with('\0') && std::ranges::count(line, '\0') > 1);
  if (!is_wide && is_ascii(line)) return true;
  ++non_ascii_;
  if (!is_wide && is_valid_utf8(line)) return true;
  if (invalid_++ == 0) first_invalid_ = number;
  return false;
}

void EncodingCheck::refuse_if_too_many_invalid(const std::string& file) const {
  const int64_t few = std::max(lines_ / 100, std::min<int64_t>(2, lines_ / 2));
  if (invalid_ <= few || 2 * invalid_ <= non_ascii_) return;
  throw InputError(
      "{}, line {}: not UTF-8, like {} of the first {} lines, which is over 1% of them and over "
      "half of those that are not ASCII. If the file is Latin-1 or Windows-1252, convert it with "
      "iconv -f windows-1252 -t utf-8; if it is UTF-16 without a byte order mark, with -f utf-16le",
      file, first_invalid_, invalid_, lines_);
}

}  // namespace attend
