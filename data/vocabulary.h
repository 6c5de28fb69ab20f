#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/packed_batch.h"

namespace attend {

enum class Side { kSource, kTarget };

// A table of pieces, explicit special ids, and an optional segmenter for each side. Cheap to copy,
// and safe to use from several threads.
class Vocabulary {
 public:
  // From the files that save() wrote into `folder`, which is prepared data or a model.
  static Vocabulary load(const std::filesystem::path& folder);
  // Writes and syncs its files, and returns their names.
  std::vector<std::string> save(const std::filesystem::path& folder) const;

  int64_t size() const;
  TokenId end_id() const;  // </s>
  // Equal for vocabularies that turn the same text into the same ids.
  const std::string& fingerprint() const;

  Sentence encode(std::string_view text, Side side) const;  // without </s>
  std::string decode(std::span<const TokenId> ids) const;   // target text, never with a line break
};

}  // namespace attend
