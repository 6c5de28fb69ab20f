#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/file_record.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

// A lexical shortlist: for each source piece, the target pieces that may translate it. Search then
// scores only the pieces that a sentence's own tokens list. Every source ends in </s>, so the list
// of </s> has the pieces that any translation may use.
class Shortlist {
 public:
  static constexpr const char* kFile = "shortlist.bin";  // in a model's folder

  // `lists` has the target ids for each source id.
  explicit Shortlist(std::vector<TokenIds> lists);

  // Both use Marian's binary format, which Firefox's engine reads too. from_file() throws an
  // InputError that names `origin` if the content is damaged, or does not fit the vocabularies.
  static Shortlist from_file(std::string_view content, const Vocabularies& vocabularies,
                             std::string_view origin);
  std::string to_file() const;
  // Returns `body` after the format's magic number and its checksum.
  static std::string signed_file(std::string_view body);

  static Shortlist read(const std::filesystem::path& file, const Vocabularies& vocabularies);
  // Writes the file into a model's `folder`, and returns its name.
  std::string save(const std::filesystem::path& folder) const;
  // The shortlist of the model in `folder`, if its manifest's `files` have one.
  static std::optional<Shortlist> of_model(const std::filesystem::path& folder,
                                           std::span<const FileRecord> files,
                                           const Vocabularies& vocabularies);

  // Adds the lists of `other`, whose vocabularies have the same ids, or only the first of them.
  void add(const Shortlist& other);

  // Returns the rising target ids that a translation of `source` may use, with the `further` ones.
  // `source` has no </s>. As in Marian, sides that share their pieces may also copy any token.
  TokenIds candidates(std::span<const TokenId> source, std::span<const TokenId> further,
                      const Vocabularies& vocabularies) const;

 private:
  std::vector<TokenIds> lists_;  // [source pieces]; each is rising
};

}  // namespace attend
