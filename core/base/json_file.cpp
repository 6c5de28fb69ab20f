#include "core/base/json_file.h"

#include "core/base/files.h"
#include "core/base/name_cache.h"

namespace attend {
namespace {

std::string format_field(const Json& json) {
  const auto field = json.find("format");
  return field != json.end() && field->is_string() ? field->get<std::string>() : "";
}

}  // namespace

Json FileFormat::stamp(const Json& content) const {
  Json json{{"format", name}, {"format_version", version}};
  json.update(content);
  return json;
}

void FileFormat::check_version(const fs::path& file, int found) const {
  if (found < 1 || found > version) {
    throw NewerFormatError(
        "{} has format version {}, and this attend reads up to {}: upgrade attend", file, found,
        version);
  }
}

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json parse_json(std::string_view text, const fs::path& file) {
  const auto check_depth = [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    constexpr int kDeepest = 64;  // copying and printing recurse
    if (depth > kDeepest) throw InputError("{} is damaged: it nests too deeply", file);
    return true;
  };
  Json json = Json::parse(text, check_depth, /*allow_exceptions=*/false);
  if (!json.is_object()) throw InputError("{} is damaged: it is not a whole JSON object", file);
  return json;
}

std::string format_of(const fs::path& file) {
  if (!exists_uncached(file) || !fs::is_regular_file(file)) return "";
  return format_field(Json::parse(read_file(file), nullptr, /*allow_exceptions=*/false));
}

Json read_json_file(const fs::path& file, const FileFormat& format) {
  exists_uncached(file);  // if it does not, reading gives the reason
  Json json = parse_json(read_file(file), file);
  if (format_field(json) != format.name) {
    throw InputError("{} has the format '{}', where '{}' was expected", file, format_field(json),
                     format.name);
  }
  const Json& version = json["format_version"];
  if (!version.is_number_integer()) throw InputError("{} is damaged: no format_version", file);
  format.check_version(file, version.get<int>());
  return json;
}

}  // namespace attend
