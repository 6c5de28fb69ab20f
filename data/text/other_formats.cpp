#include "data/text/other_formats.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/base/errors.h"
#include "core/base/json_file.h"
#include "core/base/utf8.h"
#include "data/text/archive.h"
#include "data/text/compress.h"

namespace attend {
namespace {

// Excel's old binary format, or a zip archive that begins with one of the parts of an office file.
bool is_office_file(std::string_view header) {
  constexpr size_t kNameOfFirstMember = 30;
  if (header.starts_with("\xD0\xCF\x11\xE0")) return true;
  if (!header.starts_with("PK\3\4") || header.size() < kNameOfFirstMember) return false;
  return std::ranges::any_of(
      std::array{"[Content_Types].xml", "_rels/", "docProps/", "xl/", "mimetype"},
      [&](const char* part) { return header.substr(kNameOfFirstMember).starts_with(part); });
}

// Whether `text` is JSON as far as it goes. The first block of a file may end anywhere.
bool is_start_of_json(std::string_view text) {
  try {
    return nlohmann::json::parse(text).is_structured();
  } catch (const nlohmann::json::parse_error& error) {
    return error.byte > text.size() && text.find("\":") != std::string_view::npos;
  } catch (const nlohmann::json::exception&) {
    return false;
  }
}

// One document, or one on each of the first lines. A sentence such as [1] or {name} is neither.
bool is_json(std::string_view start) {
  constexpr int kLinesToJudge = 3;
  start = trimmed(start);
  if (!start.starts_with('{') && !start.starts_with('[')) return false;
  if (start.find('"') == std::string_view::npos) return false;
  if (is_start_of_json(start)) return true;
  for (int line = 0; line < kLinesToJudge && !start.empty(); ++line) {
    const size_t end = std::min(start.find('\n'), start.size());
    if (!is_start_of_json(start.substr(0, end))) return false;
    start = trimmed(start.substr(end));
  }
  return true;
}

}  // namespace

std::string extension_of(const std::string& path) {
  std::filesystem::path name = lower_case(path);
  while (is_named_as_compressed(name)) name.replace_extension();
  return name.has_extension() ? name.extension().string().substr(1) : "";
}

void refuse_binary_formats(ByteStream& file) {
  const std::string_view header = file.peek_header();
  const std::string extension = extension_of(file.name());
  if (header.starts_with("PAR1\x15") || extension == "parquet") {
    throw InputError(
        "{} is Parquet, which attend does not read. Convert it with duckdb -c \"COPY (FROM "
        "'in.parquet') TO 'out.jsonl'\"",
        file.name());
  }
  if (is_office_file(header) || extension == "xlsx") {
    throw InputError(
        "{} is an xlsx or other office file, which attend does not read. Save it as CSV in UTF-8, "
        "or convert it with xlsx2csv in.xlsx out.csv",
        file.name());
  }
  if (const auto format = archive_format_of(header)) {
    throw InputError("{} is a {} archive, where text was expected: unpack it", file.name(),
                     *format);
  }
}

void refuse_structured_text(ByteStream& text) {
  constexpr size_t kPrologBytes = 1024;
  std::string_view start = text.peek();
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  const bool is_tmx =
      trimmed(start).starts_with('<') && start.substr(0, kPrologBytes).find("<tmx") < kPrologBytes;
  if (!is_tmx && !is_json(start)) return;
  throw InputError(
      "{} is {}, where plain text was expected. prepare reads pairs from {} that is given alone, "
      "and is named *.{} or has --format {}. If these lines are the text itself, add --plain-text",
      text.name(), is_tmx ? "TMX" : "JSON", is_tmx ? "a TMX file" : "a JSON Lines file",
      is_tmx ? "tmx" : "jsonl", is_tmx ? "tmx" : "jsonl");
}

}  // namespace attend
