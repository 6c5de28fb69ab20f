#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <string_view>

// A tag is a token before a source sentence, such as ">>fr<<" for the language to write, or "<BT>"
// for a back-translated pair.
namespace attend {

// The ">>x<<" or "<x>" that `text` begins with, after any spaces, where x has no space or bracket.
// Else empty.
std::string_view leading_tag(std::string_view text);
inline bool has_form_of_tag(std::string_view text) {
  return !text.empty() && leading_tag(text) == text;
}
// Whether a new tag may be spelled so: in printable ASCII, and not as a special piece such as <s>.
bool can_be_new_tag(std::string_view text);
// Whether a tag is like ">>fr<<", ">>cmn_Hans<<" or "<2de>", and so is surely no word or markup.
bool names_a_language(std::string_view tag);
// What follows `tag`, which is a part of `text`.
inline std::string_view after_tag(std::string_view text, std::string_view tag) {
  return tag.empty() ? text : text.substr(tag.data() + tag.size() - text.data());
}

// "TAG text", or without a tag the text.
std::string tagged(std::string_view tag, std::string_view text);

// Those of some training pairs, and so of the model that was trained on them.
struct SourceTags {
  std::set<std::string, std::less<>> known;
  bool may_be_absent = false;  // some of the pairs have none

  void add_pair(std::string_view tag);  // which is empty for none
  void add(const SourceTags& other);
  bool is_one_needed() const { return !known.empty() && !may_be_absent; }
  // The tag of a source that has none, where there is no choice. Else empty.
  std::string implied() const { return known.size() == 1 && !may_be_absent ? *known.begin() : ""; }
  std::string listed() const;  // for messages
};

void to_json(nlohmann::ordered_json& json, const SourceTags& tags);
void from_json(const nlohmann::ordered_json& json, SourceTags& tags);

}  // namespace attend
