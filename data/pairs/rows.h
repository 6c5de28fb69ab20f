#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "data/text/sentence_reader.h"

namespace attend {

using Cells = std::vector<std::string>;

// Cuts `row` at each tab, or else parses it as CSV (RFC 4180), in which a quote within an unquoted
// cell is text. Returns false if its quotes are wrong.
bool split_row(std::string_view row, char delimiter, Cells& cells);

// The rows of a table, whose first lines can be looked at before its delimiter is known.
class RowReader {
 public:
  static constexpr size_t kLinesAhead = 100;

  struct Row {
    std::string text;
    Flaw flaw = Flaw::kNone;
    int64_t line = 0;
  };

  explicit RowReader(const std::string& path);

  const std::deque<Row>& first_lines() const { return ahead_; }  // before any next()

  // False after the last. In CSV, a cell in quotes may go on over several lines.
  bool next(char delimiter, Row& row, Cells& cells);

  const SentenceReader& file() const { return lines_; }

 private:
  bool read_line(Row& row);
  bool next_line(Row& row);

  SentenceReader lines_;
  std::deque<Row> ahead_;
};

}  // namespace attend
