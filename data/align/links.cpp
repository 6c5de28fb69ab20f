#include "data/align/links.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/base/utf8.h"

namespace attend {

std::string to_pharaoh(const Links& links) {
  std::string line;
  for (const auto& [source, target] : links)
    fmt::format_to(std::back_inserter(line), "{}{}-{}", line.empty() ? "" : " ", source, target);
  return line;
}

std::optional<Links> from_pharaoh(std::string_view line) {
  Links links;
  bool is_valid = true;
  const auto place_in = [&](std::string_view digits) {
    int32_t place = -1;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), place);
    is_valid &= parsed.ptr == digits.end() && place >= 0;
    return place;
  };
  for_each_word(line, [&](std::string_view link) {
    const size_t dash = link.find('-');
    is_valid &= dash != std::string_view::npos;
    links.push_back({place_in(link.substr(0, dash)), place_in(link.substr(dash + 1))});
  });
  return is_valid ? std::optional(std::move(links)) : std::nullopt;
}

Links links_of_words(const Links& of_parts, const PairParts& parts) {
  const auto counts = [](const WordPart& part) {
    return part.kind != WordPart::Kind::kMark || part.is_whole_word;
  };
  Links links;
  for (const auto& [i, j] : of_parts) {
    if (counts(parts.source[i]) && counts(parts.target[j]))
      links.push_back({parts.source[i].word, parts.target[j].word});
  }
  std::ranges::sort(links, {}, [](Link link) { return std::pair(link.source, link.target); });
  links.erase(std::ranges::unique(links).begin(), links.end());
  return links;
}

std::vector<Range> bytes_of_parts(std::span<const WordPart> parts) {
  std::vector<Range> bytes(parts.size());
  std::ranges::transform(parts, bytes.begin(), &WordPart::bytes);
  return bytes;
}

std::vector<Range> bytes_of_words(std::span<const WordPart> parts) {
  std::vector<Range> bytes;
  for (const WordPart& part : parts) {
    if (part.word == std::ssize(bytes)) bytes.push_back(part.bytes);
    bytes.back().end = part.bytes.end;
  }
  return bytes;
}

TokenLinks links_of_tokens(const Links& links, const BothSides<std::vector<Range>>& units,
                           const BothSides<std::vector<Range>>& tokens) {
  TokenLinks result(tokens.target.size(), kNoLink);
  if (tokens.source.empty() || tokens.target.empty()) return result;
  const auto tokens_of = [&](Link link, Side side) {
    const Range bytes = units[side][link[side]];
    return Range{range_at(tokens[side], bytes.begin), range_at(tokens[side], bytes.end - 1) + 1};
  };
  for (const Link link : links) {
    const Range source = tokens_of(link, Side::kSource);
    const Range target = tokens_of(link, Side::kTarget);
    for (int64_t i = 0; i < target.size(); ++i) {
      result[target.begin + i] =
          static_cast<int32_t>(source.begin + i * source.size() / target.size());
    }
  }
  return result;
}

int32_t range_at(std::span<const Range> ranges, int64_t byte) {
  const int64_t index = std::ranges::upper_bound(ranges, byte, {}, &Range::end) - ranges.begin();
  return static_cast<int32_t>(std::min(index, std::ssize(ranges) - 1));
}

}  // namespace attend
