#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "data/vocabulary.h"

namespace attend {

// Sentence pairs in token shards, mapped into memory. Lengths and ids are without </s>.
class Corpus {
 public:
  int64_t pairs() const;
  int64_t tokens(Side side) const;
  int32_t longest(Side side) const;  // from the manifest
  int32_t length(int64_t pair, Side side) const;
  Sentence sentence(int64_t pair, Side side) const;

  // Reads the shards through in order, which brings them into the page cache of this node, and
  // throws an InputError if one does not match its checksum.
  void read_through() const;
};

struct ValidationSet {
  std::string name;
  Corpus pairs;
  std::vector<std::string> references;  // the raw target text, a line a pair
};

// A folder that `attend prepare` wrote.
class Dataset {
 public:
  explicit Dataset(const std::filesystem::path& folder);
  static bool is_dataset(const std::filesystem::path& folder);

  const Vocabulary& vocabulary() const;
  const Corpus& training() const;  // all training corpora, end to end
  const std::vector<ValidationSet>& validation() const;
  const std::string& content_hash() const;  // of the training token ids, in order

  // What `attend inspect` shows: pairs, dropped, content_hash and more.
  nlohmann::ordered_json describe() const;
  // Checks every file against its checksum.
  void verify() const;
};

}  // namespace attend
