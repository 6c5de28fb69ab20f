#pragma once

#include <filesystem>
#include <set>

#include "core/config/config.h"
#include "core/text_profile.h"
#include "data/shortlist/shortlist.h"
#include "data/vocabulary/vocabularies.h"
#include "interop/files/named_tensors.h"

namespace attend {

// A model in memory, under attend's names: what export starts from and import arrives at.
struct WholeModel {
  Config config;
  Vocabularies vocabularies;
  NamedTensors weights;
  TextProfile text;
  std::optional<Shortlist> shortlist;

  // Reads a checkpoint or an averaged model.
  static WholeModel read(const std::filesystem::path& folder);
  // Writes an imported model into the empty `folder`. Throws an InputError that names `origin`
  // unless the weights are finite, and are those that the config calls for.
  void write(const std::filesystem::path& folder, const std::filesystem::path& origin) const;

  // The size of each side's vocabulary, less an imported <pad>, which search gives no probability.
  BothSides<int64_t> sizes_without_pad() const {
    const TokenSpace tokens = vocabularies.token_space(config.model);
    return {vocabularies.are_separate() ? tokens.sizes.source : tokens.classes, tokens.classes};
  }
};

inline bool has_a_piece_twice(const std::vector<std::string>& pieces) {
  return std::set(pieces.begin(), pieces.end()).size() != pieces.size();
}

}  // namespace attend
