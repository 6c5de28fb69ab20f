#include "data/dataset.h"

#include <sstream>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "data/align/quick_aligner.h"

namespace attend {
namespace {

DataManifest read_manifest_and_check_sizes(const fs::path& folder) {
  DataManifest manifest = DataManifest::read(folder);
  for (const FileRecord& file : manifest.files()) file.check_size(folder);
  return manifest;
}

// A validation set is small, so it is checked whole.
ValidationSet open_validation_set(const fs::path& folder, const EvaluationRecord& record) {
  record.text.target.check_content(folder);
  ValidationSet set{record.corpus.name, Corpus(folder, {record.corpus})};
  std::istringstream text(read_file(folder / record.text.target.name));
  for (std::string line; std::getline(text, line);) set.references.push_back(line);
  set.content_hash = record.text.source.checksum + record.text.target.checksum;
  set.pairs.read_through();
  return set;
}

}  // namespace

Dataset::Dataset(const fs::path& folder)
    : folder_(folder),
      manifest_(read_manifest_and_check_sizes(folder)),
      vocabularies_(Vocabularies::load(folder)),
      training_(folder, manifest_.training) {
  if (vocabularies_.fingerprint() != manifest_.vocabulary_fingerprint) {
    throw InputError(
        "the vocabulary in {} has the fingerprint {}, but its shards were made with {}: run attend "
        "prepare again",
        folder, vocabularies_.fingerprint(), manifest_.vocabulary_fingerprint);
  }
  for (const EvaluationRecord& record : manifest_.validation) {
    validation_.push_back(open_validation_set(folder, record));
  }
}

bool Dataset::is_dataset(const fs::path& folder) {
  return DataManifest::is_in(folder);
}

const WordAligner& Dataset::quick_aligner() const {
  std::call_once(*aligner_is_learned_, [&] {
    aligner_ = std::make_unique<WordAligner>(learn_quick_aligner(training_, vocabularies_));
  });
  return *aligner_;
}

std::vector<BothSides<std::string>> Dataset::samples(size_t count) const {
  std::vector<BothSides<std::string>> pairs;
  if (validation_.empty()) return pairs;
  const std::vector<std::string>& references = validation_.front().references;
  std::istringstream text(read_file(folder_ / manifest_.validation.front().text.source.name));
  for (std::string line;
       pairs.size() < std::min(count, references.size()) && std::getline(text, line);) {
    pairs.push_back({line, references[pairs.size()]});
  }
  return pairs;
}

Json Dataset::describe() const {
  Json summary = manifest_.summary();
  if (vocabularies_.are_separate())
    summary["vocabulary"]["target_size"] = vocabularies_.target().size();
  return summary;
}

void Dataset::verify() const {
  for (const FileRecord& file : manifest_.files()) file.check_content(folder_);
}

}  // namespace attend
