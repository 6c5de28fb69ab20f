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

// Whether the row ends inside a cell in quotes, and is sound so far.
bool is_left_open(const std::string& row, char delimiter) {
  Cells cells;
  return row.find('"') != std::string::npos && parse_csv_row(row + '"', delimiter, cells) &&
         !parse_csv_row(row, delimiter, cells);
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

RowReader::RowReader(const std::string& path, TextForm form) : lines_(path, form) {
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

const RowReader::Row* RowReader::line_ahead(size_t index) {
  if (Row more; index == ahead_.size() && read_line(more)) ahead_.push_back(std::move(more));
  return index < ahead_.size() ? &ahead_[index] : nullptr;
}

// Appends the lines that close the open cell of `row`, and returns whether there are such. If not,
// its quote was a stray one, and those lines are read again as rows of their own.
bool RowReader::join_lines(Dialect dialect, int64_t most_cells, Row& row) {
  constexpr size_t kMostLinesOfRow = 100;
  constexpr size_t kRowsThatShowAStrayQuote = 5;
  Row joined = row;
  Cells cells;
  for (size_t taken = 0, whole_rows = 0; const Row *more = line_ahead(taken++);) {
    joined.text.append("\n").append(more->text);
    joined.flaw = std::max(joined.flaw, more->flaw);
    const bool is_too_long = taken == kMostLinesOfRow || joined.text.size() > kMostLineBytes;
    // Plain text is full of quotes that do not close, but there each line has all of its cells.
    if (!dialect.has_quoting &&
        (is_too_long || std::ranges::count(joined.text, dialect.delimiter) >= most_cells))
      return false;
    if (split_row(more->text, dialect, cells) && std::ssize(cells) == most_cells) ++whole_rows;
    if (whole_rows >= kRowsThatShowAStrayQuote && 2 * whole_rows > taken) return false;
    if (is_too_long) {  // were it one long cell, its lines would pass for rows
      throw InputError(
          "{}, line {}: a cell begins with a quote, and does not end with one within {} lines and "
          "{} MiB. In CSV such a cell is in quotes as a whole, with its own quotes doubled",
          lines_.name(), row.line, kMostLinesOfRow, kMostLineBytes >> 20);
    }
    if (more->text.find('"') == std::string::npos || is_left_open(joined.text, dialect.delimiter))
      continue;
    if (!parse_csv_row(joined.text, dialect.delimiter, cells)) return false;
    ahead_.erase(ahead_.begin(), ahead_.begin() + static_cast<int64_t>(taken));
    row = std::move(joined);
    return true;
  }
  return false;
}

bool RowReader::next(Dialect dialect, int64_t most_cells, Row& row, Cells& cells) {
  if (!next_line(row)) return false;
  const bool is_whole = split_row(row.text, dialect, cells);
  if (row.flaw == Flaw::kOverlong || (is_whole && dialect.has_quoting)) return true;
  const bool has_quote_at_a_cell =
      std::ranges::any_of(cells, [](std::string_view cell) { return cell.starts_with('"'); });
  if ((!is_whole || has_quote_at_a_cell) && is_left_open(row.text, dialect.delimiter) &&
      join_lines(dialect, most_cells, row)) {
    split_row(row.text, dialect, cells);
  } else if (!is_whole) {
    row.flaw = Flaw::kMalformed;
  }
  return true;
}

}  // namespace attend
