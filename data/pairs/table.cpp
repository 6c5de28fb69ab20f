// Tab-separated files and CSV.

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/pairs/bad_rows.h"
#include "data/pairs/pair_source.h"
#include "data/pairs/rows.h"

namespace attend {
namespace {

bool is_in_quotes(std::string_view cell) {
  return cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
}

// A tab-separated file has no quoting, but spreadsheets write a cell that holds a quote as
// "He said ""no""", and put one with a line break in quotes too.
std::string unquoted(std::string_view cell) {
  if (!is_in_quotes(cell)) return std::string(cell);
  std::string text;
  for (size_t at = 1; at + 1 < cell.size(); ++at) {
    if (cell[at] == '"') {
      ++at;
      if (cell[at] != '"' || at + 1 == cell.size()) return std::string(cell);
    }
    text += cell[at];
  }
  return text.size() + 2 < cell.size() || text.find('\n') != std::string::npos ? text
                                                                               : std::string(cell);
}

int64_t count_filled(const Cells& cells) {
  return std::ranges::count_if(cells, [](const std::string& cell) { return !is_blank(cell); });
}

void drop_blank_cells_past(int64_t count, Cells& cells) {
  while (std::ssize(cells) > count && is_blank(cells.back())) cells.pop_back();
}

using Dialects = std::vector<Dialect>;

class Table : public PairSource {
 public:
  // The file is in one of `dialects`.
  Table(const std::string& path, const Columns& columns, const Dialects& dialects, TextForm form)
      : rows_(path, form), columns_(columns), dialect_(dialects.front()) {
    if (columns.numbers) {
      places_ = {static_cast<size_t>(columns.numbers->source - 1),
                 static_cast<size_t>(columns.numbers->target - 1)};
    }
    if (columns.names) {
      find_header(dialects);
    } else if (dialects.size() > 1 && !rows_.first_lines().empty()) {
      choose_dialect(dialects);
    }
  }

  bool next(PairAsRead& pair) override {
    while (rows_.next(dialect_, most_cells(), row_, cells_)) {
      if (is_spreadsheet() && is_decoration()) continue;
      pair = {.flaw = row_.flaw, .line = row_.line};
      take_cells(pair);
      if (++rows_read_ % 1000 == 0) judge_columns();
      return true;
    }
    judge_columns();
    return false;
  }

  std::optional<double> fraction_read() const override { return rows_.file().fraction_read(); }

 private:
  const std::string& name() const { return rows_.file().name(); }
  int64_t needed_cells() const { return std::max(places_.source, places_.target) + 1; }

  // The most cells that a row may have. With numbered columns, and until the first row has set
  // usual_cells_, it is the median over the first lines.
  int64_t most_cells() const {
    if (usual_cells_ > 0 || !columns_.numbers) return std::max<int64_t>(usual_cells_, 2);
    std::vector<int64_t> counts{needed_cells()};
    for (const RowReader::Row& row : rows_.first_lines())
      counts.push_back(std::ranges::count(row.text, dialect_.delimiter) + 1);
    std::ranges::sort(counts);
    return std::max(counts[counts.size() / 2], needed_cells());
  }

  // A file that is no spreadsheet is plain text in columns, in which every line is a pair.
  bool is_spreadsheet() const { return dialect_.has_quoting || columns_.names; }

  // A title, the header again where files were joined, or an empty row.
  bool is_decoration() const {
    if (columns_.names && cells_ == header_) return true;
    const bool may_be_title = rows_read_ == 0 && !columns_.names;
    return row_.flaw != Flaw::kOverlong && row_.flaw != Flaw::kMalformed &&
           count_filled(cells_) <= (may_be_title ? 1 : 0);
  }

  void find_header(const Dialects& dialects) {
    Cells likeliest;
    for (size_t index = 0; index < rows_.first_lines().size(); ++index) {
      const bool has_likeliest = count_filled(likeliest) > 1;
      for (const Dialect dialect : dialects) {
        const std::optional<int64_t> last_line = rows_.peek(index, dialect, cells_);
        if (!last_line) continue;
        Cells names = cells_;
        for (std::string& cell : names) {
          if (is_in_quotes(cell)) cell = cell.substr(1, cell.size() - 2);
        }
        if (const auto places = find_columns(names, *columns_.names, name())) {
          std::tie(places_, dialect_, header_, usual_cells_) =
              std::tuple(*places, dialect, cells_, std::ssize(cells_));
          rows_.skip_through(*last_line);
          return;
        }
        if (!has_likeliest && count_filled(names) > count_filled(likeliest)) likeliest = names;
      }
    }
    refuse_columns(columns_, likeliest, "header cell", name());
  }

  // Sentences are full of commas, so those speak for a dialect only if they give just two cells.
  int64_t count_fitting_lines(Dialect dialect) {
    const bool allows_more = columns_.numbers || dialect.delimiter != ',';
    return std::ranges::count_if(rows_.first_lines(), [&](const RowReader::Row& row) {
      if (!split_row(row.text, dialect, cells_)) return false;
      drop_blank_cells_past(1, cells_);
      return allows_more ? std::ssize(cells_) >= needed_cells() : cells_.size() == 2;
    });
  }

  void choose_dialect(Dialects dialects) {
    const int64_t lines = std::ranges::count_if(rows_.first_lines(), [](const auto& row) {
      return row.text.find_first_not_of(",; \t") != std::string::npos;
    });
    dialect_ = {.delimiter = '\t'};
    if (2 * count_fitting_lines(dialect_) > lines) return;  // no sentence has a tab
    const auto fit = [this](Dialect dialect) { return count_fitting_lines(dialect); };
    std::ranges::stable_sort(dialects, std::greater(), fit);
    dialect_ = dialects[0];
    const bool fits = 4 * fit(dialect_) >= std::max<int64_t>(lines, 1);
    if (fits && fit(dialect_) > fit(dialects[1])) return;
    throw InputError(
        "{} should have {} columns, but {}: name two cells of its header, as in --columns en,de, "
        "or give their numbers",
        name(), needed_cells(),
        fits ? fmt::format("{:?} parts its lines as well as {:?}", dialects[0].delimiter,
                           dialects[1].delimiter)
             : "neither commas nor semicolons part its first lines so");
  }

  void count_bad_row(std::string_view what_it_has) {
    bad_rows_.add(fmt::format("line {} has {}", row_.line, what_it_has));
  }

  void take_cells(PairAsRead& pair) {
    if (row_.flaw == Flaw::kMalformed) return count_bad_row("a quote that does not close its cell");
    if (usual_cells_ == 0 && !is_blank(row_.text)) {
      usual_cells_ = columns_.numbers ? std::max(needed_cells(), std::ssize(cells_)) : 2;
    }
    drop_blank_cells_past(std::max(needed_cells(), usual_cells_), cells_);
    // A spreadsheet may leave out the empty cells at a row's end.
    const int64_t fewest = is_spreadsheet() ? needed_cells() : usual_cells_;
    if (usual_cells_ > 0 && std::ssize(cells_) >= fewest && std::ssize(cells_) <= usual_cells_) {
      const bool is_plain = !dialect_.has_quoting;
      if (is_plain && is_in_quotes(cells_[places_.source]) &&
          is_in_quotes(cells_[places_.target])) {
        ++quoted_rows_;
      }
      for (const Side side : kSides) {
        pair.text[side] = is_plain ? unquoted(cells_[places_[side]]) : cells_[places_[side]];
      }
    } else if (pair.flaw != Flaw::kOverlong && !is_blank(row_.text)) {
      pair.flaw = Flaw::kColumns;
      count_bad_row(std::to_string(cells_.size()));
    }
  }

  // A row with a stray delimiter is dropped. If half the rows are such, the file is refused.
  void judge_columns() const {
    if (quoted_rows_ >= 3 && 10 * quoted_rows_ > 9 * rows_read_) {
      throw InputError(
          "{} has its fields in quotes, which would be learned as text: export it again without "
          "them, or as CSV with commas",
          name());
    }
    if (!bad_rows_.are_half_of(rows_read_)) return;
    throw InputError(
        "{} should have {} {} columns, but {}, and {} of the first {} rows are like it: give a "
        "file for each language, choose the two columns as in --columns 1,2, or give --format",
        name(), usual_cells_, dialect_.delimiter == '\t' ? "tab-separated" : "CSV", bad_rows_.first,
        bad_rows_.count, rows_read_);
  }

  RowReader rows_;
  Columns columns_;
  Dialect dialect_;
  BothSides<size_t> places_{0, 1};
  Cells header_;
  int64_t usual_cells_ = 0;  // two, or with --columns as many as the first row has

  RowReader::Row row_;
  Cells cells_;
  int64_t rows_read_ = 0;
  int64_t quoted_rows_ = 0;
  BadRows bad_rows_;
};

}  // namespace

PairSourcePtr open_tsv(const std::string& path, const Columns& columns, TextForm form) {
  return std::make_unique<Table>(path, columns, Dialects{{.delimiter = '\t'}}, form);
}

// Plain tab-separated text is often named .csv too. It has no header.
PairSourcePtr open_csv(const std::string& path, const Columns& columns, TextForm form) {
  const Dialects dialects{{',', true}, {';', true}, {'|', true}, {'\t', columns.names.has_value()}};
  return std::make_unique<Table>(path, columns, dialects, form);
}

}  // namespace attend
