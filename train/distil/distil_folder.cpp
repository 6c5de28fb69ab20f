#include "train/distil/distil_folder.h"

#include "checkpoint/model_files.h"
#include "checkpoint/run_checkpoints.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "data/text/byte_stream.h"
#include "decode/partial_folder.h"

namespace attend {
namespace {

constexpr FileFormat kTeachingFormat{"attend-teaching", 1};
constexpr const char* kTeachingFile = "teaching.json";

std::string hash_of_text(const std::string& path) {
  check_readable(path);
  if (!can_be_read_twice(path))
    throw InputError("--text {} is a pipe, which a resume cannot read again: save it first", path);
  if (fs::is_empty(path)) throw InputError("--text {} is empty", path);
  return hash_file(path);
}

// A kill may have left the hidden draft of a file.
bool holds_files(const fs::path& folder) {
  return fs::exists(folder) &&
         !std::ranges::all_of(fs::directory_iterator(folder), [](const fs::path& file) {
           return file.filename().string().starts_with('.');
         });
}

}  // namespace

fs::path DistilFolder::taught_pairs(size_t corpus) const {
  return path_ / fmt::format("taught-{}.jsonl.zst", corpus + 1);
}

Json DistilFolder::checked_origin(const DistilRequest& request, const std::string& data) const {
  run_.check_usable();
  const bool is_begun = fs::exists(path_ / kTeachingFile);
  if (!is_begun && (run_.exists() || holds_files(path_))) {
    throw InputError("{} was not begun by attend distil: choose another --out",
                     run_.exists() ? run_.path() : path_);
  }
  const bool is_trained = has_student_data() && !RunCheckpoints(run_.path()).all().empty();
  const auto hashes_of = [&](const std::vector<std::string>& paths, const auto& hash_of) {
    Json hashes = Json::array();
    for (const std::string& path : paths) {
      if (is_trained && !fs::exists(path)) return Json();
      hashes.push_back(hash_of(path));
    }
    return hashes;
  };
  Json origin{
      {"teacher", hashes_of(request.teachers,
                            [](const std::string& path) {
                              return Manifest::read(find_model(path)).identity();
                            })},
      {"--data",
       hashes_of({data}, [](const std::string& path) { return Dataset(path).content_hash(); })},
      {"--text", hashes_of(request.texts, hash_of_text)},
      {"--splices", request.splices ? Json(*request.splices) : Json()},
      {"--beam", request.beam},
      {"--tag", request.tag},
      {"--prefix", request.prefix}};

  const bool has_work = has_student_data() || fs::exists(taught_pairs(0)) ||
                        fs::exists(PartialFolder::path_for(taught_pairs(0)));
  if (!is_begun || !has_work) return origin;
  Json before = read_json_file(path_ / kTeachingFile, kTeachingFormat);
  for (const auto& [option, value] : origin.items()) {
    if (value.is_null() || before[option] == value) continue;
    throw InputError(
        "{} was begun with another {}{}. Give the same one to resume it, or choose another --out",
        run_.path(), option, value.is_number() ? ", which was " + before[option].dump() : "");
  }
  return before;
}

void DistilFolder::write_origin(const Json& origin) const {
  fs::create_directories(path_);
  replace_file(path_ / kTeachingFile, to_text(kTeachingFormat.stamp(origin)));
}

}  // namespace attend
