#include "data/pairs/rows.h"

#include <algorithm>
#include <boost/spirit/home/x3.hpp>

#include "core/base/errors.h"

namespace attend {
namespace {

bool parse_csv_row(std::string_view row, char delimiter, Cells& cells) {
  namespace x3 = boost::spirit::x3;
  const auto any = x3::standard::char_;  // of all 256 bytes
  const auto spaces = *x3::lit(' ');
  const auto in_quotes = spaces >> '"' >> *(~any('"') | ('"' >> any('"'))) >> '"' >> spaces;
  const auto bare = !(spaces >> '"') >> *(~any(delimiter) - '\n');
  const auto cell = x3::rule<struct Cell, std::string>() = in_quotes | bare;
  return x3::parse(row.begin(), row.end(), (cell % delimiter) >> x3::eoi, cells);
}

}  // namespace

bool split_row(std::string_view row, Dialect dialect, Cells& cells) {
  cells.clear();
  if (dialect.has_quoting) return parse_csv_row(row, dialect.delimiter, cells);
  for (size_t begin = 0, end = 0; begin <= row.size(); begin = end + 1) {
    end = std::min(row.find(dialect.delimiter, begin), row.size());
    cells.emplace_back(row.substr(begin, end - begin));
  }
  return true;
}

RowReader::RowReader(const std::string& path) : lines_(path) {
  for (Row row; ahead_.size() < kLinesAhead && read_line(row);) ahead_.push_back(row);
}

std::optional<int64_t> RowReader::peek(size_t index, Dialect dialect, Cells& cells) const {
  constexpr size_t kMostLines = 5;
  std::string text;
  for (size_t last = index; last < std::min(ahead_.size(), index + kMostLines); ++last) {
    text.append(last > index ? "\n" : "").append(ahead_[last].text);
    if (split_row(text, dialect, cells)) return ahead_[last].line;
  }
  return {};
}

void RowReader::skip_through(int64_t line) {
  std::erase_if(ahead_, [&](const Row& row) { return row.line <= line; });
}

bool RowReader::read_line(Row& row) {
  if (!lines_.next(row.text)) return false;
  row.flaw = lines_.flaw();
  row.line = lines_.lines_read();
  return true;
}

bool RowReader::next_line(Row& row) {
  if (ahead_.empty()) return read_line(row);
  row = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

// After wrong quotes nobody can tell where the next row begins, so they end the reading.
bool RowReader::next(Dialect dialect, Row& row, Cells& cells) {
  constexpr int64_t kMostLinesOfRow = 100;
  if (!next_line(row)) return false;
  if (split_row(row.text, dialect, cells) || row.flaw == Flaw::kOverlong) return true;
  for (Row more; next_line(more) && more.line - row.line < kMostLinesOfRow &&
                 row.text.size() + more.text.size() <= kMostLineBytes;) {
    row.text.append("\n").append(more.text);
    row.flaw = std::max(row.flaw, more.flaw);
    if (split_row(row.text, dialect, cells)) return true;
  }
  throw InputError(
      "{}, line {}: a cell begins with a quote, and does not end with one within {} lines and "
      "{} MiB. In CSV such a cell is in quotes as a whole, with its own quotes doubled",
      lines_.name(), row.line, kMostLinesOfRow, kMostLineBytes >> 20);
}

}  // namespace attend
