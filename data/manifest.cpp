#include "data/manifest.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/name_cache.h"

namespace attend {
namespace {

constexpr FileFormat kDataFormat{"attend-data", 1};

}  // namespace

// nlohmann-json finds these by the type of their argument, so they stand in its namespace.

template <class T>
static void to_json(Json& json, const BothSides<T>& both) {
  json = {{"source", both.source}, {"target", both.target}};
}

template <class T>
static void from_json(const Json& json, BothSides<T>& both) {
  for (const Side side : kSides) json.at(name_of(side)).get_to(both[side]);
}

static void to_json(Json& json, const CorpusCounts& counts) {
  json["pairs"] = counts.pairs;
  json["dropped"] = counts.dropped;
  json["tokens"] = counts.tokens;
  json["longest"] = counts.longest;
  json["target_lengths"] = counts.target_lengths;
  if (!counts.tags.known.empty()) json["tags"] = counts.tags;
}

static void from_json(const Json& json, CorpusCounts& counts) {
  json.at("pairs").get_to(counts.pairs);
  json.at("dropped").get_to(counts.dropped);
  json.at("tokens").get_to(counts.tokens);
  json.at("longest").get_to(counts.longest);
  counts.target_lengths = json.value("target_lengths", TargetLengths{});
  counts.tags = json.value("tags", SourceTags{.may_be_absent = true});
}

static void to_json(Json& json, const CorpusRecord& corpus) {
  json["name"] = corpus.name;
  to_json(json, corpus.counts);
  json["shards"] = corpus.shards;
}

static void from_json(const Json& json, CorpusRecord& corpus) {
  json.at("name").get_to(corpus.name);
  json.get_to(corpus.counts);
  json.at("shards").get_to(corpus.shards);
}

static void to_json(Json& json, const EvaluationRecord& set) {
  json = set.corpus;
  json["text"] = set.text;
}

static void from_json(const Json& json, EvaluationRecord& set) {
  json.get_to(set.corpus);
  json.at("text").get_to(set.text);
}

static void to_json(Json& json, const DataManifest& manifest) {
  json = total_of(manifest.training);
  json["content_hash"] = manifest.content_hash;
  json["max_length"] = manifest.max_length;
  json["vocabulary"] = {{"size", manifest.vocabulary_size},
                        {"fingerprint", manifest.vocabulary_fingerprint},
                        {"files", manifest.vocabulary_files}};
  json["training"] = manifest.training;
  json["validation"] = manifest.validation;
  json["test"] = manifest.test;
}

static void from_json(const Json& json, DataManifest& manifest) {
  json.at("content_hash").get_to(manifest.content_hash);
  json.at("max_length").get_to(manifest.max_length);
  json.at("vocabulary").at("size").get_to(manifest.vocabulary_size);
  json.at("vocabulary").at("fingerprint").get_to(manifest.vocabulary_fingerprint);
  json.at("vocabulary").at("files").get_to(manifest.vocabulary_files);
  json.at("training").get_to(manifest.training);
  json.at("validation").get_to(manifest.validation);
  if (json.contains("test")) json.at("test").get_to(manifest.test);
}

CorpusCounts& CorpusCounts::operator+=(const CorpusCounts& other) {
  pairs += other.pairs;
  target_lengths.add(other.target_lengths);
  tags.add(other.tags);
  for (const auto& [reason, count] : other.dropped) dropped[reason] += count;
  for (const Side side : kSides) {
    tokens[side] += other.tokens[side];
    longest[side] = std::max(longest[side], other.longest[side]);
  }
  return *this;
}

std::string describe(const CorpusCounts& counts) {
  return fmt::format("{} pairs, {} source and {} target tokens", counts.pairs, counts.tokens.source,
                     counts.tokens.target);
}

CorpusCounts total_of(const std::vector<CorpusRecord>& corpora) {
  CorpusCounts total;
  for (const CorpusRecord& corpus : corpora) total += corpus.counts;
  return total;
}

bool DataManifest::is_in(const fs::path& folder) {
  return format_of(folder / kFile) == kDataFormat.name;
}

DataManifest DataManifest::read(const fs::path& folder) {
  if (!exists_uncached(folder / kFile)) {
    throw InputError("{} {}: expected a folder that attend prepare wrote", folder,
                     fs::exists(folder) ? "has no manifest.json" : "does not exist");
  }
  return read_json_file(folder / kFile, kDataFormat,
                        [](const Json& json) { return json.get<DataManifest>(); });
}

void DataManifest::write(const fs::path& folder) const {
  write_file(folder / kFile, to_text(kDataFormat.stamp(*this)));
}

std::vector<FileRecord> DataManifest::files() const {
  std::vector<FileRecord> all = vocabulary_files;
  for (const CorpusRecord& corpus : training) {
    all.insert(all.end(), corpus.shards.begin(), corpus.shards.end());
  }
  for (const auto* sets : {&validation, &test}) {
    for (const auto& [corpus, text] : *sets) {
      all.insert(all.end(), corpus.shards.begin(), corpus.shards.end());
      all.insert(all.end(), {text.source, text.target});
    }
  }
  return all;
}

Json DataManifest::summary() const {
  Json json = *this;
  json["vocabulary"].erase("files");
  for (const char* list : {"training", "validation", "test"}) {
    for (Json& corpus : json[list]) {
      corpus["shards"] = corpus["shards"].size();
      corpus.erase("text");
    }
  }
  return json;
}

}  // namespace attend
