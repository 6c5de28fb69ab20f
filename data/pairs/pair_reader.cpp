#include "data/pairs/pair_reader.h"

#include <algorithm>

#include "data/text/other_formats.h"

namespace attend {
namespace {

// Whether the file is a test set that holds both a source and a translation of it.
bool holds_both_sides(const std::string& path) {
  if (!can_be_read_twice(path)) return false;
  const ByteStreamPtr text = as_text(open_file(path));
  refuse_structured_text(*text);
  return is_markup(text->peek()) && read_test_set(*text).size() > 1;
}

std::optional<PairFormat> format_by_extension(const std::string& path) {
  std::string extension = extension_of(path);
  if (extension == "json" || extension == "ndjson") extension = "jsonl";
  const auto found = pair_formats().find(extension);
  return found == pair_formats().end() ? std::nullopt : std::optional(found->second);
}

PairSourcePtr open_pairs(const ParallelFiles& files) {
  if (!files.target.empty()) return open_two_files(files.source, files.target);
  const std::optional format = files.format ? files.format : format_by_extension(files.source);
  if (format == PairFormat::kCsv) return open_csv(files.source, files.columns);
  if (format == PairFormat::kJsonLines) return open_json_lines(files.source, files.columns);
  if (format == PairFormat::kTmx) return open_tmx(files.source, files.columns);
  return holds_both_sides(files.source) ? open_two_files(files.source, files.source)
                                        : open_tsv(files.source, files.columns);
}

}  // namespace

const std::map<std::string, PairFormat>& pair_formats() {
  static const std::map<std::string, PairFormat> by_name{{"tsv", PairFormat::kTsv},
                                                         {"csv", PairFormat::kCsv},
                                                         {"jsonl", PairFormat::kJsonLines},
                                                         {"tmx", PairFormat::kTmx}};
  return by_name;
}

PairReader::PairReader(const ParallelFiles& files) : source_(open_pairs(files)) {}

bool PairReader::next(TextPair& pair) {
  if (!source_->next(last_)) return false;
  for (const Side side : kSides) {
    std::string& text = last_.text[side];
    if (text.find('\n') != std::string::npos) {
      std::ranges::replace_if(text, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
    }
    pair[side].swap(text);
  }
  return true;
}

}  // namespace attend
