// The pairs of two languages in a translation memory.

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/pairs/pair_source.h"
#include "data/pairs/tmx_units.h"

namespace attend {
namespace {

class Tmx : public PairSource {
 public:
  Tmx(const std::string& path, Columns columns) : units_(path), columns_(std::move(columns)) {}

  bool next(PairAsRead& pair) override {
    TranslationUnit unit;
    if (!units_.next(unit)) {
      if (first_languages_ && !has_found_languages_) refuse(*first_languages_);
      return false;
    }
    if (!first_languages_) first_languages_ = unit.languages;
    if (!columns_.names) go_by_header(unit.languages);
    if (has_only_two_ && unit.languages.size() > 2) {
      throw InputError("{}, line {}: a <tu> has {} languages: name two, as in --columns en,de",
                       units_.file().name(), unit.line, unit.languages.size());
    }

    const auto places = find_columns(unit.languages, *columns_.names, units_.file().name());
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

  std::optional<double> fraction_read() const override { return units_.file().fraction_read(); }

  const std::optional<BothSides<std::string>>& languages() const { return columns_.names; }

 private:
  [[noreturn]] void refuse(const std::vector<std::string>& languages) const {
    refuse_columns(columns_, languages, "language", units_.file().name());
  }

  // A memory of two languages needs no --columns, if its header says which is the source.
  void go_by_header(const std::vector<std::string>& languages) {
    const auto source = find_column(languages, units_.source_language(), units_.file().name());
    if (columns_.numbers || !source || languages.size() != 2) refuse(languages);
    columns_.names = {languages[*source], languages[1 - *source]};
    has_only_two_ = true;
  }

  TmxReader units_;
  Columns columns_;
  std::optional<std::vector<std::string>> first_languages_;
  bool has_found_languages_ = false;
  bool has_only_two_ = false;
};

}  // namespace

PairSourcePtr open_tmx(const std::string& path, const Columns& columns) {
  return std::make_unique<Tmx>(path, columns);
}

std::optional<BothSides<std::string>> languages_of_tmx(const std::string& path) {
  Tmx memory(path, {});
  PairAsRead first;
  memory.next(first);
  return memory.languages();
}

}  // namespace attend
