#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/packed_batch.h"
#include "data/segmenter.h"
#include "data/side.h"

namespace attend {

struct SpecialIds {
  TokenId end;      // </s>
  TokenId unknown;  // for a piece that the table lacks
};

// A table of pieces, explicit special ids, and an optional segmenter for each side. Cheap to copy,
// and safe to use from several threads.
class Vocabulary {
 public:
  using Segmenters = BothSides<std::optional<Segmenter>>;

  // A piece's id is its place in `pieces`. A side without a segmenter is split at white space.
  Vocabulary(std::vector<std::string> pieces, SpecialIds special, Segmenters segmenters);
  // One model for both sides, with its own ids. If it has no </s>, one is added at the end.
  explicit Vocabulary(const Segmenter& joint);

  // From the files that save() wrote into `folder`, which is prepared data or a model.
  static Vocabulary load(const std::filesystem::path& folder);
  // Writes and syncs its files, and returns their names.
  std::vector<std::string> save(const std::filesystem::path& folder) const;

  int64_t size() const;
  TokenId end_id() const;  // </s>
  // A hash of the pieces, special ids and segmenters: where it is equal, so are the ids of a text.
  const std::string& fingerprint() const;

  Sentence encode(std::string_view text, Side side) const;  // without </s>
  std::string decode(std::span<const TokenId> ids) const;   // target text, never with a line break

 private:
  struct Table;
  std::shared_ptr<const Table> table_;
};

}  // namespace attend
