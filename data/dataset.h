#pragma once

#include <filesystem>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "data/align/word_aligner.h"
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

  // An aligner that is learned from a small sample of the training pairs, when it is first asked
  // for. It is the same on all ranks. Safe to call from several threads.
  const WordAligner& quick_aligner() const;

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
  std::unique_ptr<std::once_flag> aligner_is_learned_ = std::make_unique<std::once_flag>();
  mutable std::unique_ptr<const WordAligner> aligner_;
};

}  // namespace attend
