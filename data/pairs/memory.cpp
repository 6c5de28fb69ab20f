// The pairs of two languages in a translation memory, which is TMX or XLIFF.

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/pairs/pair_source.h"
#include "data/pairs/unit_reader.h"

namespace attend {
namespace {

class Memory : public PairSource {
 public:
  Memory(std::unique_ptr<UnitReader> units, Columns columns)
      : units_(std::move(units)), columns_(std::move(columns)) {}

  bool next(PairAsRead& pair) override {
    TranslationUnit unit;
    if (!units_->next(unit)) {
      if (first_languages_ && !has_found_languages_) refuse(*first_languages_);
      return false;
    }
    if (!first_languages_) first_languages_ = unit.languages;
    if (!columns_.names) go_by_header(unit.languages);
    if (has_only_two_ && unit.languages.size() > 2) {
      throw InputError("{}, line {}: a <tu> has {} languages: name two, as in --columns en,de",
                       units_->file().name(), unit.line, unit.languages.size());
    }

    const auto places = find_columns(unit.languages, *columns_.names, units_->file().name());
    has_found_languages_ = has_found_languages_ || places;
    pair = {.flaw = places ? unit.flaw : Flaw::kColumns, .line = unit.line};
    if (!places) return true;
    for (const Side side : kSides) {
      const std::string_view text = trimmed(unit.texts[(*places)[side]]);
      if (text.size() > kMostLineBytes) pair.flaw = Flaw::kOverlong;
      pair.text[side] = text;
    }
    return true;
  }

  std::optional<double> fraction_read() const override { return units_->file().fraction_read(); }

  const std::optional<BothSides<std::string>>& languages() const { return columns_.names; }

 private:
  [[noreturn]] void refuse(const std::vector<std::string>& languages) const {
    refuse_columns(columns_, languages, "language", units_->file().name());
  }

  // A memory of two languages needs no --columns, if its header says which is the source.
  void go_by_header(const std::vector<std::string>& languages) {
    const auto source = find_column(languages, units_->source_language(), units_->file().name());
    if (columns_.numbers || !source || languages.size() != 2) refuse(languages);
    columns_.names = {languages[*source], languages[1 - *source]};
    has_only_two_ = true;
  }

  std::unique_ptr<UnitReader> units_;
  Columns columns_;
  std::optional<std::vector<std::string>> first_languages_;
  bool has_found_languages_ = false;
  bool has_only_two_ = false;
};

std::unique_ptr<UnitReader> units_of(const std::string& path, PairFormat format) {
  return format == PairFormat::kTmx ? read_tmx_units(path) : read_xliff_units(path);
}

}  // namespace

PairSourcePtr open_memory(const std::string& path, PairFormat format, const Columns& columns) {
  return std::make_unique<Memory>(units_of(path, format), columns);
}

std::optional<BothSides<std::string>> languages_of_memory(const std::string& path,
                                                          PairFormat format) {
  Memory memory(units_of(path, format), {});
  PairAsRead first;
  memory.next(first);
  return memory.languages();
}

}  // namespace attend
