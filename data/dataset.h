#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "data/corpus.h"
#include "data/manifest.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

struct ValidationSet {
  std::string name;
  Corpus pairs;
  std::vector<std::string> references;  // the raw target text, a line a pair
  std::string content_hash;             // of the text of both sides
};

// A folder that `attend prepare` wrote.
class Dataset {
 public:
  // Checks the size of every file, but reads no training tokens.
  explicit Dataset(const std::filesystem::path& folder);
  static bool is_dataset(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const { return folder_; }
  const Vocabularies& vocabularies() const { return vocabularies_; }
  const Corpus& training() const { return training_; }  // all training corpora, end to end
  const std::vector<ValidationSet>& validation() const { return validation_; }
  // The hash of all training token ids, in order.
  const std::string& content_hash() const { return manifest_.content_hash; }

  // The raw text of the first `count` pairs of the first validation set.
  std::vector<BothSides<std::string>> samples(size_t count) const;

  // What `attend inspect` shows: pairs, dropped, content_hash and more.
  nlohmann::ordered_json describe() const;
  // Checks every file against its checksum.
  void verify() const;

 private:
  std::filesystem::path folder_;
  DataManifest manifest_;
  Vocabularies vocabularies_;
  Corpus training_;
  std::vector<ValidationSet> validation_;
};

}  // namespace attend
