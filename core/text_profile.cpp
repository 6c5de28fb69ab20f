#include "core/text_profile.h"

#include "core/base/json_file.h"

namespace attend {

TextProfile TextProfile::read_from(const Json& json) {
  return {json.value("target_lengths", TargetLengths{}),
          json.contains("tags") ? std::optional(json["tags"].get<SourceTags>()) : std::nullopt,
          json.value("sources", SourceProfile{}),
          json.contains("tuned_alpha") ? std::optional(json["tuned_alpha"].get<double>())
                                       : std::nullopt,
          json.value("trained_with", std::set<std::string>())};
}

void TextProfile::write_to(Json& json) const {
  json["target_lengths"] = target_lengths;
  if (tags) json["tags"] = *tags;
  if (sources.longest > 0) json["sources"] = sources;
  if (tuned_alpha) json["tuned_alpha"] = *tuned_alpha;
  if (!trained_with.empty()) json["trained_with"] = trained_with;
}

}  // namespace attend
