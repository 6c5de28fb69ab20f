#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "core/base/errors.h"

namespace attend {

using Json = nlohmann::ordered_json;

// A kind of file that attend writes, and the newest version of it that this build knows.
struct FileFormat {
  std::string_view name;
  int version;

  // {"format": name, "format_version": version}, followed by the fields of `content`.
  Json stamp(const Json& content) const;
  // Throws an InputError if `found` is from a later release.
  void check_version(const std::filesystem::path& file, int found) const;
};

// Indented, with a final newline. Bytes that are not UTF-8 (in a path, say) become U+FFFD.
std::string to_text(const Json& json);

// Throws an InputError that names the file if `text` is not a JSON object.
Json parse_json(std::string_view text, const std::filesystem::path& file);

// The "format" field of a JSON file; empty if there is no such file or field.
std::string format_of(const std::filesystem::path& file);

// A file that is unreadable, of another format or from a later release gives an InputError.
Json read_json_file(const std::filesystem::path& file, const FileFormat& format);

// Returns parse(json). A field that `parse` asks for in vain is an InputError that names the file.
template <class Parse>
auto read_json_file(const std::filesystem::path& file, const FileFormat& format, Parse parse) {
  try {
    return parse(read_json_file(file, format));
  } catch (const Json::exception& error) {
    throw InputError("{} is damaged: {}", file, error.what());
  }
}

}  // namespace attend
