#include <algorithm>
#include <map>

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/pairs/pair_source.h"
#include "data/pairs/rows.h"
#include "data/text/other_formats.h"

namespace attend {
namespace {

// Tells a table from plain text: nearly all of its lines have the same number of columns.
class TableCheck {
 public:
  // Sentences are full of commas, so those count only in a file that is named as CSV.
  explicit TableCheck(const std::string& path = "") {
    if (extension_of(path) == "csv")
      dialects_.insert(dialects_.end(), {{',', true}, {';', true}, {'|', true}});
  }

  void add(std::string_view line) {
    if (is_blank(line)) return;
    ++lines_;
    for (Cells cells; const Dialect dialect : dialects_) {
      if (split_row(trimmed(line), dialect, cells) && cells.size() > 1) {
        ++lines_by_layout_[{dialect.delimiter, cells.size()}];
      }
    }
  }

  bool is_table() const {
    return lines_ > 1 && std::ranges::any_of(lines_by_layout_, [&](const auto& entry) {
             return 5 * entry.second > 4 * lines_;
           });
  }

 private:
  std::vector<Dialect> dialects_{{.delimiter = '\t'}};
  int64_t lines_ = 0;
  std::map<std::pair<char, size_t>, int64_t> lines_by_layout_;  // by delimiter and columns
};

class TwoFiles : public PairSource {
 public:
  TwoFiles(const std::string& source, const std::string& target, TextForm form)
      : source_(source, form), target_(target, form, Role::kReference) {
    if (form == TextForm::kAny) tables_ = {TableCheck(source), TableCheck(target)};
  }

  bool next(PairAsRead& pair) override {
    const bool has_source = source_.next(pair.text.source);
    const bool has_target = target_.next(pair.text.target);
    pair.flaw = std::max(source_.flaw(), target_.flaw());
    pair.line = source_.lines_read();
    if (tables_) refuse_two_tables(pair, /*is_past_end=*/!has_source || !has_target);
    if (has_source == has_target) return has_source;

    SentenceReader& longer = has_source ? source_ : target_;
    std::string& line = has_source ? pair.text.source : pair.text.target;
    bool rest_is_blank = is_blank(line);
    while (longer.next(line)) rest_is_blank = rest_is_blank && is_blank(line);
    if (rest_is_blank) return false;
    const bool has_one_line = std::min(source_.lines_read(), target_.lines_read()) == 1;
    throw InputError(
        "{} has {} lines, but {} has {}: line n of one must be the translation of line n of the "
        "other{}",
        source_.name(), source_.lines_read(), target_.name(), target_.lines_read(),
        has_one_line ? ". Only LF ends a line: convert CR-only line ends with tr '\\r' '\\n'" : "");
  }

  std::optional<double> fraction_read() const override { return source_.fraction_read(); }

 private:
  void refuse_two_tables(const PairAsRead& pair, bool is_past_end) {
    constexpr int64_t kLinesToJudge = 100;
    auto& [source, target] = *tables_;
    if (!is_past_end) {
      source.add(pair.text.source);
      target.add(pair.text.target);
      if (pair.line < kLinesToJudge) return;
    }
    if (source.is_table() && target.is_table()) {
      throw InputError(
          "{} and {} are both tables, and not the two sides of one text. Give each its own "
          "--train, or cut out the column that is meant. If whole rows are, add --plain-text",
          source_.name(), target_.name());
    }
    tables_.reset();
  }

  SentenceReader source_;
  SentenceReader target_;
  std::optional<BothSides<TableCheck>> tables_;  // until the first lines are judged
};

}  // namespace

PairSourcePtr open_two_files(const std::string& source, const std::string& target, TextForm form) {
  return std::make_unique<TwoFiles>(source, target, form);
}

}  // namespace attend
