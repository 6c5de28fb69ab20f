#pragma once

#include "checkpoint/manifest.h"
#include "data/shortlist/shortlist.h"
#include "data/vocabulary/vocabularies.h"
#include "decode/translation_ranks.h"
#include "model/transformer.h"

namespace attend {

// A stored model, ready to translate: its weights, its vocabularies, and its record of the text
// that it was trained on.
struct Model {
  std::filesystem::path folder;
  Manifest manifest;
  Vocabularies vocabularies;
  std::unique_ptr<Transformer> transformer;
  std::optional<Shortlist> shortlist;

  // `path` is a checkpoint, an averaged model or a run. Loading changes nothing outside the model,
  // so tf32 also needs the caller's set_math_mode().
  static Model load(const std::filesystem::path& path, at::Device device = at::kCPU,
                    const RuntimeConfig& runtime = {});

  // These two return what the manifest records. Imported and older models have no record, and get
  // defaults.
  TargetLengths target_lengths() const { return manifest.text.target_lengths.or_assumed(); }
  SourceTags tags() const { return manifest.text.tags.value_or(vocabularies.language_tags()); }
};

// Loads each model on every rank. Where a path is a live run, all get the checkpoint that rank 0
// finds.
std::vector<Model> load_on_all_ranks(std::span<const std::string> paths, TranslationRanks& ranks,
                                     at::Device device, const RuntimeConfig& runtime);

// The checksums of the models' weights, by which a resume knows them again.
std::vector<std::string> checksums_of(std::span<const Model> models);

}  // namespace attend
