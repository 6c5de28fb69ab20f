#include "core/base/file_record.h"

#include <utility>

#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/json_file.h"

namespace attend {
namespace {

constexpr std::string_view kRemedy = "copy the folder again, or make it anew";

}  // namespace

FileRecord FileRecord::of(const fs::path& folder, const std::string& name) {
  return {name, static_cast<int64_t>(fs::file_size(folder / name)), hash_file(folder / name)};
}

void FileRecord::check_size(const fs::path& folder) const {
  std::error_code error;
  const uintmax_t found = fs::file_size(folder / name, error);
  if (error == std::errc::no_such_file_or_directory) {
    throw InputError("cannot read {}: {}: {}", folder / name, error.message(), kRemedy);
  }
  if (error) fail_to_read(folder / name, error.value());
  if (std::cmp_not_equal(found, bytes)) {
    throw InputError("{} is damaged: it has {} bytes, where the manifest says {}: {}",
                     folder / name, found, bytes, kRemedy);
  }
}

void FileRecord::check_content(const fs::path& folder) const {
  check_size(folder);
  if (const std::string found = hash_file(folder / name); found != checksum) {
    throw InputError("{} is damaged: its checksum is {}, where the manifest says {}: {}",
                     folder / name, found, checksum, kRemedy);
  }
}

void to_json(Json& json, const FileRecord& file) {
  json = {{"file", file.name}, {"bytes", file.bytes}, {"xxh3", file.checksum}};
}

void from_json(const Json& json, FileRecord& file) {
  json.at("file").get_to(file.name);
  json.at("bytes").get_to(file.bytes);
  json.at("xxh3").get_to(file.checksum);
  if (file.name.find('/') != std::string::npos) {
    throw InputError("a manifest names the file {}, which is not beside it", file.name);
  }
}

}  // namespace attend
