#pragma once

#include "checkpoint/manifest.h"
#include "data/vocabulary/vocabularies.h"
#include "model/transformer.h"

namespace attend {

// A stored model, ready to translate: its weights, its vocabularies, and its record of the text
// that it was trained on.
struct Model {
  std::filesystem::path folder;
  Manifest manifest;
  Vocabularies vocabularies;
  std::unique_ptr<Transformer> transformer;

  // `path` is a checkpoint, an averaged model or a run. Loading changes nothing outside the model,
  // so tf32 also needs the caller's set_math_mode().
  static Model load(const std::filesystem::path& path, at::Device device = at::kCPU,
                    const RuntimeConfig& runtime = {});

  // What the manifest records, or else what is to be assumed.
  TargetLengths target_lengths() const { return manifest.text.target_lengths.or_assumed(); }
  SourceTags tags() const { return manifest.text.tags.value_or(vocabularies.language_tags()); }
};

}  // namespace attend
