#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace attend {

// A manifest's entry for one file in its folder: the file's size and checksum when it was written.
struct FileRecord {
  std::string name;
  int64_t bytes = 0;
  std::string checksum;  // from hash_file()

  static FileRecord of(const std::filesystem::path& folder, const std::string& name);

  // Both throw an InputError if the file in `folder` differs from this record. check_size() does
  // not read the file, and check_content() reads all of it.
  void check_size(const std::filesystem::path& folder) const;
  void check_content(const std::filesystem::path& folder) const;
};

void to_json(nlohmann::ordered_json& json, const FileRecord& file);
void from_json(const nlohmann::ordered_json& json, FileRecord& file);

}  // namespace attend
