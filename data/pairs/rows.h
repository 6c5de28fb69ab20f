#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/text/sentence_reader.h"

namespace attend {

using Cells = std::vector<std::string>;

struct Dialect {
  char delimiter = '\t';
  // If true, cells may be quoted as in RFC 4180, and a quote inside an unquoted cell is text. If
  // false, every delimiter ends a cell.
  bool has_quoting = false;
};

// Returns false if the row's quotes are wrong.
bool split_row(std::string_view row, Dialect dialect, Cells& cells);

// The rows of a table, whose first lines can be looked at before its delimiter is known.
class RowReader {
 public:
  static constexpr size_t kLinesAhead = 100;

  struct Row {
    std::string text;
    Flaw flaw = Flaw::kNone;
    int64_t line = 0;
  };

  RowReader(const std::string& path, TextForm form);

  const std::deque<Row>& first_lines() const { return ahead_; }  // before any next()

  // Splits the row that would begin at first_lines()[index] into `cells`. Returns the number of the
  // row's last line, or nothing if its quotes are wrong.
  std::optional<int64_t> peek(size_t index, Dialect dialect, Cells& cells) const;
  // Drops the first_lines() up to and including the one with that line number.
  void skip_through(int64_t line);

  // Reads a row and splits it into `cells`. Returns false after the last row. A cell in quotes may
  // go on over several lines. In a dialect without quoting, lines are joined only if the row then
  // has at most `most_cells`, and the cell keeps its quotes.
  bool next(Dialect dialect, int64_t most_cells, Row& row, Cells& cells);

  const SentenceReader& file() const { return lines_; }

 private:
  bool read_line(Row& row);
  bool next_line(Row& row);
  const Row* line_ahead(size_t index);  // null past the end
  bool join_lines(Dialect dialect, int64_t most_cells, Row& row);

  SentenceReader lines_;
  std::deque<Row> ahead_;
};

}  // namespace attend
