#include "data/prepare/tag_finder.h"

#include <fmt/format.h>

#include "core/source_tags.h"

namespace attend {
namespace {

bool reads_as_tag(std::string_view tag, std::string_view source, std::string_view target) {
  if (!can_be_new_tag(tag) || target.find(tag) != std::string_view::npos) return false;
  if (tag.starts_with(">>")) return true;
  return after_tag(source, tag).starts_with(' ') && tag.find('/') == std::string_view::npos &&
         source.find(fmt::format("</{}", tag.substr(1))) == std::string_view::npos;
}

}  // namespace

void TagFinder::add(std::string_view source, std::string_view target) {
  constexpr size_t kMostCandidates = 10'000;
  constexpr size_t kMostBytes = 64;
  ++pairs_;
  const std::string_view tag = leading_tag(source);
  if (tag.size() > kMostBytes || !reads_as_tag(tag, source, target)) return;
  ++pairs_with_candidate_;
  if (candidates_.size() < kMostCandidates || candidates_.contains(tag))
    ++candidates_[std::string(tag)];
}

// Where most pairs have a tag, a rare tag is that of a small language. Elsewhere a rare "tag" is
// only a word in brackets.
std::vector<std::string> TagFinder::tags() const {
  const bool is_tagged = 2 * pairs_with_candidate_ > pairs_;
  std::vector<std::string> tags;
  for (const auto& [tag, count] : candidates_) {
    if (is_tagged || (count > 1 && 100 * count >= pairs_)) tags.push_back(tag);
  }
  return tags;
}

}  // namespace attend
