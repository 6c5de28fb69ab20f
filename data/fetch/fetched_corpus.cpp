#include "data/fetch/fetched_corpus.h"

#include "core/base/files.h"
#include "core/base/json_file.h"

namespace attend {
namespace {

constexpr FileFormat kFetchedFormat{"attend-corpus", 1};

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T>
std::optional<T> unless_null(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<T>());
}

// A record without the key takes the value of the shipped corpus of its name.
bool keeps_noise(const Json& record) {
  if (record.contains("keep_noise")) return record.at("keep_noise");
  const auto shipped = shipped_corpora().find(record.at("name"));
  return shipped != shipped_corpora().end() &&
         CorpusDescription::parse(shipped->second, shipped->first).layout.keeps_noise;
}

}  // namespace

static void to_json(Json& json, const ParallelFiles& files) {
  json = files.target.empty() ? Json::array({files.source})
                              : Json::array({files.source, files.target});
}

static void from_json(const Json& json, ParallelFiles& files) {
  json.at(0).get_to(files.source);
  if (json.size() > 1) json.at(1).get_to(files.target);
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Receipt, url, bytes, md5, sha256, verified)

FetchedCorpus FetchedCorpus::read(const fs::path& folder) {
  if (!fs::exists(folder / kFile)) {
    throw InputError(
        "{} is not a folder in which attend fetch has finished, since it has no {}. For text of "
        "your own, give --train SRC TGT",
        folder, kFile);
  }
  FetchedCorpus corpus = read_json_file(folder / kFile, kFetchedFormat, [](const Json& json) {
    return FetchedCorpus{
        json.at("name"),
        json.at("credit"),
        {json.at("train"), unless_null<ParallelFiles>(json.at("valid")),
         unless_null<ParallelFiles>(json.at("test")), unless_null<int64_t>(json.at("vocab_size")),
         unless_null<double>(json.at("max_ratio")), keeps_noise(json)},
        json.at("downloads"),
        json.at("files")};
  });
  for (const FileRecord& file : corpus.files) file.check_size(folder);
  return corpus;
}

void FetchedCorpus::write(const fs::path& folder) const {
  replace_file(folder / kFile,
               to_text(kFetchedFormat.stamp({{"name", name},
                                             {"credit", credit},
                                             {"train", layout.train},
                                             {"valid", or_null(layout.valid)},
                                             {"test", or_null(layout.test)},
                                             {"vocab_size", or_null(layout.vocabulary_size)},
                                             {"max_ratio", or_null(layout.max_ratio)},
                                             {"keep_noise", layout.keeps_noise},
                                             {"downloads", downloads},
                                             {"files", files}})));
}

}  // namespace attend
