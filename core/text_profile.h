#pragma once

#include <optional>

#include "core/config/noise_config.h"
#include "core/source_profile.h"
#include "core/source_tags.h"
#include "core/target_lengths.h"

namespace attend {

inline constexpr const char* kGuidedAlignmentKey = "train.guided_alignment";

// What a model records of the text that it was trained on, so that translating can suit it.
struct TextProfile {
  TargetLengths target_lengths;
  std::optional<SourceTags> tags;  // imported and older models have no record of tags
  SourceProfile sources;
  // The exponent of the length penalty length^alpha that scored best on the validation set as the
  // run ended: see train.tune_length_penalty.
  std::optional<double> tuned_alpha;

  // The keys of the settings whose noise the model was trained with, such as "noise.hints", and
  // "train.guided_alignment" if a head was guided.
  std::set<std::string> trained_with;

  bool has_noise(NoiseKind kind) const {
    return trained_with.contains(kNoises[static_cast<size_t>(kind)].key);
  }

  // Both use the fields of a model's manifest that have the names of these members.
  static TextProfile read_from(const nlohmann::ordered_json& json);
  void write_to(nlohmann::ordered_json& json) const;
};

}  // namespace attend
