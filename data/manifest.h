#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "core/base/file_record.h"
#include "core/side.h"
#include "core/source_tags.h"
#include "core/target_lengths.h"

// What DATA/manifest.json holds. docs/formats.md describes the file.
namespace attend {

struct CorpusCounts {
  int64_t pairs = 0;
  std::map<std::string, int64_t> dropped;  // pairs, by the names in kDropReasons
  BothSides<int64_t> tokens;               // in all, without </s>
  BothSides<int32_t> longest;              // tokens of the longest sentence, without </s>
  TargetLengths target_lengths;
  SourceTags tags;

  CorpusCounts& operator+=(const CorpusCounts& other);
};

// "29000 pairs, 401210 source and 412774 target tokens"
std::string describe(const CorpusCounts& counts);

struct CorpusRecord {
  std::string name;
  CorpusCounts counts;
  std::vector<FileRecord> shards;
};

// A validation or test set: its shards, and the files of its raw text.
struct EvaluationRecord {
  CorpusRecord corpus;
  BothSides<FileRecord> text;
};

CorpusCounts total_of(const std::vector<CorpusRecord>& corpora);

struct DataManifest {
  static constexpr const char* kFile = "manifest.json";

  std::string content_hash;     // of all training token ids, in order
  int64_t max_length = 0;       // prepare's --max-length, in tokens
  int64_t vocabulary_size = 0;  // of the source's vocabulary
  std::string vocabulary_fingerprint;
  std::vector<FileRecord> vocabulary_files;
  std::vector<CorpusRecord> training;
  std::vector<EvaluationRecord> validation;
  std::vector<EvaluationRecord> test;  // which training never reads

  static bool is_in(const std::filesystem::path& folder);
  static DataManifest read(const std::filesystem::path& folder);
  void write(const std::filesystem::path& folder) const;

  std::vector<FileRecord> files() const;
  // The manifest without its lists of files.
  nlohmann::ordered_json summary() const;
};

}  // namespace attend
