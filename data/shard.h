#pragma once

#include <cstdint>
#include <filesystem>

#include "core/base/arithmetic.h"
#include "core/packed_batch.h"
#include "core/side.h"
#include "data/align/links.h"
#include "data/mapped_file.h"

// A token shard is an HDF5 file with `ids` and `offsets` for each side. Both are contiguous and
// uncompressed, so that they can be used in place.
namespace attend {

// Ids are stored in 16 bits if every id of the vocabulary fits. `links` is empty, or has an entry
// for each target token.
void write_shard(const std::filesystem::path& file, const BothSides<PackedSentences>& pairs,
                 int64_t vocabulary_size, const TokenLinks& links = {});

class Shard {
 public:
  // Checks types and sizes, and reads no tokens.
  explicit Shard(const std::filesystem::path& file);

  int64_t pairs() const { return pairs_; }

  // Training may begin before the checksums are checked, so both throw an InputError for offsets
  // that are out of range. Neither counts </s>.
  int32_t length(int64_t pair, Side side) const;
  TokenIds sentence(int64_t pair, Side side) const;
  // Nothing if prepare has stored no links.
  std::optional<TokenLinks> links(int64_t pair) const;

 private:
  struct StoredSide {
    const int32_t* offsets;  // [pairs + 1]
    const void* ids;         // [offsets[pairs]]
    bool has_wide_ids;       // uint32_t, else uint16_t
  };

  Range ids_of(int64_t pair, Side side) const;

  MappedFile file_;
  BothSides<StoredSide> sides_;
  std::span<const int16_t> links_;  // beside the target's ids, if stored
  int64_t pairs_ = 0;
};

}  // namespace attend
