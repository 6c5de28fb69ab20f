#pragma once

#include <optional>

#include "core/source_profile.h"
#include "core/source_tags.h"
#include "core/target_lengths.h"

namespace attend {

// What a model records of the text that it was trained on, so that translating can suit it.
struct TextProfile {
  TargetLengths target_lengths;
  std::optional<SourceTags> tags;  // imported and older models have no record of tags
  SourceProfile sources;
  // The exponent of the length penalty length^alpha that scored best on the validation set as the
  // run ended: see train.tune_length_penalty.
  std::optional<double> tuned_alpha;

  // Both use the fields "target_lengths", "tags", "sources" and "tuned_alpha" of a model's
  // manifest.
  static TextProfile read_from(const nlohmann::ordered_json& json);
  void write_to(nlohmann::ordered_json& json) const;
};

}  // namespace attend
