#include "data/verbatim/restore/invented_spans.h"

#include <algorithm>

#include "core/base/utf8.h"
#include "data/verbatim/spans.h"

namespace attend {
namespace {

// A source may write an address with spaces, or split it into subwords.
std::string squeezed(std::string_view text) {
  std::string result = lower_case(text);
  std::erase_if(result, [](char byte) { return byte == ' ' || byte == '@'; });
  return result;
}

bool is_invented(const VerbatimSpan& span, std::string_view text, std::string_view allowed,
                 const MarkedLine& line) {
  using enum VerbatimSpan::Kind;
  const auto has = [&](std::string_view part) { return text.find(part) != text.npos; };
  if (span.kind == kEntity || span.kind == kNumber || span.element == "unk" ||
      allowed.find(text) != allowed.npos)
    return false;
  if (span.kind == kAddress) {
    return (has("://") || has("@") || has("www.")) &&
           squeezed(allowed).find(squeezed(text)) == std::string::npos;
  }
  if (span.kind != kFormat || has("{")) return true;
  const bool is_number = text.back() >= '0' && text.back() <= '9';
  return line.has_sign_formats && !is_number;
}

std::optional<Range> last_invented(std::string_view text, std::string_view allowed,
                                   const MarkedLine& line) {
  const std::vector<VerbatimSpan> spans = find_verbatim(text);
  for (auto span = spans.rbegin(); span != spans.rend(); ++span) {
    if (is_invented(*span, slice(text, span->bytes), allowed, line)) return span->bytes;
  }
  return {};
}

}  // namespace

bool has_invented_spans(std::string_view text, std::string_view allowed, const MarkedLine& line) {
  return last_invented(text, allowed, line).has_value();
}

// One at a time, since the text on both sides of a span may make another.
void drop_invented_spans(OutputWords& words, std::string_view allowed, const MarkedLine& line) {
  while (true) {
    std::string text;
    std::vector<int64_t> ends;
    for (const OutputWord& word : words)
      ends.push_back(std::ssize(text.append(word.gap).append(word.is_verbatim ? " " : word.text)));
    const std::optional<Range> invented = last_invented(text, allowed, line);
    if (!invented) return;
    const int64_t first = std::ranges::upper_bound(ends, invented->begin) - ends.begin();
    const int64_t last = std::ranges::lower_bound(ends, invented->end) - ends.begin();
    for (int64_t i = last; i >= first; --i) {
      if (!words[i].is_verbatim) erase_words(words, {i, i + 1});
    }
  }
}

}  // namespace attend
