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

PairSourcePtr open_pairs(const ParallelFiles& files) {
  const std::string& path = files.source;
  if (!files.target.empty()) return open_two_files(path, files.target, files.form);
  const std::optional format = files.stated_format();
  if (format == PairFormat::kCsv) return open_csv(path, files.columns, files.form);
  if (format == PairFormat::kJsonLines) return open_json_lines(path, files.columns);
  if (format && is_memory(*format)) return open_memory(path, *format, files.columns);
  return files.form == TextForm::kAny && holds_both_sides(path)
             ? open_two_files(path, path, files.form)
             : open_tsv(path, files.columns, files.form);
}

}  // namespace

const std::map<std::string, PairFormat>& pair_formats() {
  static const std::map<std::string, PairFormat> by_name{{"tsv", PairFormat::kTsv},
                                                         {"csv", PairFormat::kCsv},
                                                         {"jsonl", PairFormat::kJsonLines},
                                                         {"tmx", PairFormat::kTmx},
                                                         {"xliff", PairFormat::kXliff}};
  return by_name;
}

std::optional<PairFormat> ParallelFiles::stated_format() const {
  if (!target.empty()) return {};
  if (format) return format;
  std::string extension = extension_of(source);
  if (extension == "json" || extension == "ndjson") extension = "jsonl";
  // Trados, memoQ and Phrase write .sdlxliff, .mqxliff and .mxliff.
  if (extension == "xlf" || extension.ends_with("xliff")) extension = "xliff";
  const auto found = pair_formats().find(extension);
  return found == pair_formats().end() ? std::nullopt : std::optional(found->second);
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
