#include "core/source_tags.h"

#include "core/base/json_file.h"

namespace attend {

std::string_view leading_tag(std::string_view text) {
  const bool is_language = text.starts_with(">>");
  if (!is_language && !text.starts_with('<')) return {};
  const std::string_view close = is_language ? "<<" : ">";
  const size_t end = text.find_first_of("<> \t\r\n", close.size());
  const bool is_closed =
      end != std::string_view::npos && end > close.size() && text.substr(end).starts_with(close);
  return is_closed ? text.substr(0, end + close.size()) : std::string_view();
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

void to_json(Json& json, const SourceTags& tags) {
  json = {{"known", tags.known}, {"needed", tags.is_one_needed()}};
}

void from_json(const Json& json, SourceTags& tags) {
  json.at("known").get_to(tags.known);
  tags.may_be_absent = !json.at("needed").get<bool>();
}

}  // namespace attend
