#include "data/verbatim/spans.h"

#include <unordered_set>

#include "data/verbatim/scanners.h"

namespace attend {

std::vector<VerbatimSpan> find_verbatim(std::string_view text) {
  using namespace verbatim;
  using enum VerbatimSpan::Kind;
  std::vector<VerbatimSpan> spans;
  std::vector<size_t> doubtful;  // indices into `spans`
  size_t done = 0;               // where the last span ends
  size_t plain_until = 0;        // the end of the last word that is no address
  const auto add = [&](size_t begin, size_t end, VerbatimSpan::Kind kind) {
    if (end == begin) return;
    spans.push_back({{static_cast<int64_t>(begin), static_cast<int64_t>(done = end)}, kind});
  };
  for (size_t at = 0; at < text.size(); at = std::max(at + 1, done)) {
    const char byte = text[at];
    if (byte == ' ' || is_ascii_letter(byte)) continue;
    if (byte == '<') {
      const std::optional<ScannedTag> tag = tag_at(text, at);
      if (!tag) continue;
      if (tag->is_doubtful) doubtful.push_back(spans.size());
      done = spans.emplace_back(tag->span).bytes.end;
    } else if (byte == '&') {
      add(at, end_of_entity(text, at), kEntity);
    } else if (is_one_of(byte, ":@.")) {
      if (at < plain_until) continue;
      const size_t start = done;
      const auto [bytes, is_address] = address_around(text.substr(start), at - start);
      if (is_address) add(start + bytes.begin, start + bytes.end, kAddress);
      plain_until = start + bytes.end;
    } else {
      add(at, end_of_format(text, at), kFormat);
      if (is_ascii_digit(byte)) add(at, end_of_long_number(text, at), kNumber);
      if (done <= at) add(at, end_of_emoji(text, at), kEmoji);
    }
  }
  if (doubtful.empty()) return spans;

  // What a doubtful tag holds is scanned as text, if it turns out to be none.
  std::unordered_set<std::string_view> closed;
  for (const VerbatimSpan& span : spans) {
    if (span.kind == kClosingTag) closed.insert(span.element);
  }
  std::vector<VerbatimSpan> certain;
  for (size_t i = 0, next = 0; i < spans.size(); ++i) {
    const bool is_doubtful = next < doubtful.size() && doubtful[next] == i;
    next += is_doubtful ? 1 : 0;
    if (!is_doubtful || closed.contains(spans[i].element)) {
      certain.push_back(spans[i]);
      continue;
    }
    const int64_t inside = spans[i].bytes.begin + 1;
    for (VerbatimSpan span : find_verbatim(text.substr(inside, spans[i].bytes.end - inside))) {
      span.bytes = span.bytes.relative_to(-inside);
      certain.push_back(span);
    }
  }
  return certain;
}

}  // namespace attend
