#pragma once

#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <string_view>

// A tag is a token before a source sentence, such as ">>fr<<" for the language to write, or "<BT>"
// for a back-translated pair.
namespace attend {

// Returns the ">>x<<" or "<x>" that `text` begins with, after any spaces, where x has no space or
// bracket. Empty if there is no such tag.
std::string_view leading_tag(std::string_view text);
inline bool has_form_of_tag(std::string_view text) {
  return !text.empty() && leading_tag(text) == text;
}
// Whether a new tag may be spelled so: in printable ASCII, and not as a special piece such as <s>.
bool can_be_new_tag(std::string_view text);
// Whether a tag is like ">>fr<<", ">>cmn_Hans<<" or "<2de>", and so is surely no word or markup.
bool names_a_language(std::string_view tag);
// The rest of `text` after `tag`, which must be a view into `text`, as from leading_tag().
inline std::string_view after_tag(std::string_view text, std::string_view tag) {
  return tag.empty() ? text : text.substr(tag.data() + tag.size() - text.data());
}

// "TAG text", or without a tag the text.
std::string tagged(std::string_view tag, std::string_view text);

// The tags that occur in some training pairs, and so that the model trained on them knows.
struct SourceTags {
  std::set<std::string, std::less<>> known;
  bool may_be_absent = false;  // some of the pairs have no tag

  void add_pair(std::string_view tag);  // `tag` is empty for a pair without a tag
  void add(const SourceTags& other);
  bool is_one_needed() const { return !known.empty() && !may_be_absent; }
  // The tag to give an untagged source: the one tag that all pairs have, or else empty.
  std::string implied() const { return known.size() == 1 && !may_be_absent ? *known.begin() : ""; }
  std::string listed() const;  // for messages
};

void to_json(nlohmann::ordered_json& json, const SourceTags& tags);
void from_json(const nlohmann::ordered_json& json, SourceTags& tags);

}  // namespace attend
