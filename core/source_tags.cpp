#include "core/source_tags.h"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "core/base/json_file.h"

namespace attend {

std::string_view leading_tag(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  const bool is_language = text.starts_with(">>");
  if (!is_language && !text.starts_with('<')) return {};
  const std::string_view close = is_language ? "<<" : ">";
  const size_t end = text.find_first_of("<> \t\r\n", close.size());
  const bool is_closed =
      end != std::string_view::npos && end > close.size() && text.substr(end).starts_with(close);
  return is_closed ? text.substr(0, end + close.size()) : std::string_view();
}

bool can_be_new_tag(std::string_view text) {
  const auto is_printable = [](char byte) { return byte > ' ' && byte <= '~'; };
  return has_form_of_tag(text) && std::ranges::all_of(text, is_printable) && text != "<s>" &&
         text != "</s>" && text != "<unk>" && text != "<pad>";
}

bool names_a_language(std::string_view tag) {
  if (!tag.starts_with(">>") && !tag.starts_with("<2")) return false;
  const size_t end = tag.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 2);
  return (end == 4 || end == 5) &&
         std::string_view("<>_-").find(tag[end]) != std::string_view::npos;
}

std::string tagged(std::string_view tag, std::string_view text) {
  return fmt::format("{}{}{}", tag, tag.empty() ? "" : " ", text);
}

void SourceTags::add_pair(std::string_view tag) {
  if (tag.empty()) {
    may_be_absent = true;
  } else if (!known.contains(tag)) {
    known.emplace(tag);
  }
}

void SourceTags::add(const SourceTags& other) {
  known.insert(other.known.begin(), other.known.end());
  may_be_absent = may_be_absent || other.may_be_absent;
}

std::string SourceTags::listed() const {
  constexpr size_t kMostListed = 12;
  return fmt::format("{}{}", fmt::join(known | std::views::take(kMostListed), " "),
                     known.size() > kMostListed ? " and more, which attend inspect lists" : "");
}

void to_json(Json& json, const SourceTags& tags) {
  json = {{"known", tags.known}, {"needed", tags.is_one_needed()}};
}

void from_json(const Json& json, SourceTags& tags) {
  json.at("known").get_to(tags.known);
  tags.may_be_absent = !json.at("needed").get<bool>();
}

}  // namespace attend
