#include "data/text/pair_reader.h"

#include <algorithm>

#include "core/base/errors.h"
#include "data/text/utf8.h"

namespace attend {
namespace {

// Whether the file is a test set that holds both a source and a translation of it.
bool holds_both_sides(const std::string& path) {
  if (!can_be_read_twice(path)) return false;
  const ByteStreamPtr text = as_text(open_file(path));
  return is_markup(text->peek()) && read_test_set(*text).size() > 1;
}

bool is_in_quotes(std::string_view field) {
  return field.size() >= 2 && field.front() == '"' && field.back() == '"';
}

// Spreadsheets and CSV libraries write a field that holds a quote as "He said ""no""".
std::string unquoted(std::string_view field) {
  if (!is_in_quotes(field)) return std::string(field);
  std::string text;
  for (size_t at = 1; at + 1 < field.size(); ++at) {
    if (field[at] == '"') {
      ++at;
      if (field[at] != '"' || at + 1 == field.size()) return std::string(field);
    }
    text += field[at];
  }
  return text.size() + 2 < field.size() ? text : std::string(field);
}

}  // namespace

PairReader::PairReader(const ParallelFiles& files)
    : source_(files.source), columns_(files.columns) {
  if (!files.target.empty()) {
    target_.emplace(files.target, Role::kReference);
  } else if (holds_both_sides(files.source)) {
    target_.emplace(files.source, Role::kReference);
  }
}

bool PairReader::next(TextPair& pair) {
  return target_ ? next_from_two_files(pair) : next_from_columns(pair);
}

bool PairReader::next_from_two_files(TextPair& pair) {
  const bool has_source = source_.next(pair.source);
  const bool has_target = target_->next(pair.target);
  flaw_ = std::max(source_.flaw(), target_->flaw());
  if (has_source == has_target) return has_source;

  SentenceReader& longer = has_source ? source_ : *target_;
  std::string& line = has_source ? pair.source : pair.target;
  bool rest_is_blank = is_blank(line);
  while (longer.next(line)) rest_is_blank = rest_is_blank && is_blank(line);
  if (rest_is_blank) return false;
  const bool has_one_line = std::min(source_.lines_read(), target_->lines_read()) == 1;
  throw InputError(
      "{} has {} lines, but {} has {}: line n of one must be the translation of line n of the "
      "other{}",
      source_.name(), source_.lines_read(), target_->name(), target_->lines_read(),
      has_one_line ? ". Only LF ends a line: convert CR-only line ends with tr '\\r' '\\n'" : "");
}

bool PairReader::next_from_columns(TextPair& pair) {
  const bool has_row = source_.next(row_);
  if (!has_row || source_.lines_read() % 1000 == 0) judge_columns();
  if (!has_row) return false;
  flaw_ = source_.flaw();

  fields_.clear();
  for (size_t begin = 0, end = 0; begin <= row_.size(); begin = end + 1) {
    end = std::min(row_.find('\t', begin), row_.size());
    fields_.push_back(std::string_view(row_).substr(begin, end - begin));
  }
  const auto [source, target] = columns_.value_or(BothSides<int64_t>{1, 2});
  const int64_t needed = std::max(source, target);
  if (usual_fields_ == 0 && !is_blank(row_)) {
    usual_fields_ = columns_ ? std::max(needed, std::ssize(fields_)) : 2;
  }
  while (std::ssize(fields_) > std::max(needed, usual_fields_) && is_blank(fields_.back())) {
    fields_.pop_back();
  }
  if (std::ssize(fields_) == usual_fields_) {
    if (is_in_quotes(fields_[source - 1]) && is_in_quotes(fields_[target - 1])) ++quoted_rows_;
    pair = {unquoted(fields_[source - 1]), unquoted(fields_[target - 1])};
    return true;
  }
  pair = {};
  if (flaw_ != Flaw::kOverlong && !is_blank(row_)) {
    flaw_ = Flaw::kColumns;
    if (bad_rows_++ == 0) {
      first_bad_row_ = fmt::format("line {} has {}", source_.lines_read(), fields_.size());
    }
  }
  return true;
}

// A row with a stray tab is dropped. If half the rows are like it, the file has another layout.
void PairReader::judge_columns() const {
  if (quoted_rows_ >= 3 && 10 * quoted_rows_ > 9 * source_.lines_read()) {
    throw InputError(
        "{} has its fields in quotes, which would be learned as text: export it again without them",
        source_.name());
  }
  if (2 * bad_rows_ < source_.lines_read() || bad_rows_ == 0) return;
  throw InputError(
      "{} should have {} tab-separated columns, but {}, and {} of the first {} lines are like it: "
      "give a file for each language, or choose the two columns, as in --columns 1,2",
      source_.name(), usual_fields_, first_bad_row_, bad_rows_, source_.lines_read());
}

}  // namespace attend
