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

// Removes the first line of `text`, and returns it without the white space around it.
std::string_view take_trimmed_line(std::string_view& text) {
  const size_t end = std::min(text.find('\n'), text.size());
  const std::string_view line = trimmed(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  return line;
}

// After any comments comes an entry.
bool is_gettext_catalogue(std::string_view start) {
  while (!start.empty()) {
    const std::string_view line = take_trimmed_line(start);
    if (line.empty() || line.starts_with('#')) continue;
    return (line.starts_with("msgid \"") || line.starts_with("msgctxt \"")) &&
           start.find("msgstr") != std::string_view::npos;
  }
  return false;
}

// A cue's number, and then "00:00:01,000 --> 00:00:04,000".
bool is_subrip(std::string_view start) {
  start = trimmed(start);
  const std::string_view number = take_trimmed_line(start);
  const std::string_view times = take_trimmed_line(start);
  return !number.empty() && number.find_first_not_of("0123456789") == std::string_view::npos &&
         times.find_first_not_of("0123456789:,. ") == times.find("-->") &&
         times.find(':') < times.find("-->") && times.find("-->") != std::string_view::npos;
}

bool has_root(std::string_view start, std::string_view tag) {
  constexpr size_t kPrologBytes = 4096;  // which may hold a licence
  return trimmed(start).starts_with('<') && start.substr(0, kPrologBytes).find(tag) < kPrologBytes;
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
  constexpr std::string_view kOverride = "If these lines are the text itself, add --plain-text";
  std::string_view start = text.peek();
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  const auto refuse_pairs = [&](std::string_view format, std::string_view file,
                                std::string_view name) {
    throw InputError(
        "{} is {}, where plain text was expected. prepare reads pairs from {} that is given alone, "
        "and is named *.{} or has --format {}. {}",
        text.name(), format, file, name, name, kOverride);
  };
  if (has_root(start, "<tmx")) refuse_pairs("TMX", "a TMX file", "tmx");
  if (has_root(start, "<xliff")) refuse_pairs("XLIFF", "an XLIFF file", "xliff");
  if (is_json(start)) refuse_pairs("JSON", "a JSON Lines file", "jsonl");
  if (is_gettext_catalogue(start)) {
    throw InputError(
        "{} is a gettext PO file, which attend does not read. Convert it with the Translate "
        "Toolkit's po2tmx -l de in.po out.tmx, where de is its language. {}",
        text.name(), kOverride);
  }
  if (is_subrip(start)) {
    throw InputError(
        "{} is an SRT file of subtitles, which attend does not read. Where both languages have the "
        "same cues, convert each to a cue a line with {}. {}",
        text.name(),
        R"(tr -d '\r' <in.srt | awk -v RS= -F '\n' '{ $1 = $2 = ""; print substr($0, 3) }' >out.txt)",
        kOverride);
  }
}

}  // namespace attend
