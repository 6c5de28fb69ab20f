#include "core/source_profile.h"

#include <algorithm>

#include "core/base/json_file.h"

namespace attend {

void to_json(Json& json, const SourceProfile& profile) {
  json = {{"most_sentences", profile.most_sentences},
          {"longest", profile.longest},
          {"letterless", profile.is_often_letterless},
          {"spelled_tags", profile.may_spell_tags},
          {"abbreviations", profile.abbreviations.words},
          {"ordinals", profile.abbreviations.has_ordinals},
          {"openers", profile.openers}};
}

void from_json(const Json& json, SourceProfile& profile) {
  profile.most_sentences = std::max<int64_t>(json.at("most_sentences").get<int64_t>(), 1);
  json.at("longest").get_to(profile.longest);
  json.at("letterless").get_to(profile.is_often_letterless);
  json.at("spelled_tags").get_to(profile.may_spell_tags);
  json.at("abbreviations").get_to(profile.abbreviations.words);
  json.at("ordinals").get_to(profile.abbreviations.has_ordinals);
  json.at("openers").get_to(profile.openers);
}

}  // namespace attend
