#include "data/prepare/header_check.h"

#include <unicode/locid.h>

#include <algorithm>
#include <set>

#include "core/base/log.h"
#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {
namespace {

// Each language's two codes, its English name and its own, and the words of the trade.
std::set<std::string> words_of_headers() {
  std::set<std::string> words{"source",   "src",       "target",      "tgt",        "trg",
                              "text",     "sentence",  "segment",     "input",      "output",
                              "original", "reference", "translation", "translated", "language"};
  for (const char* const* code = icu::Locale::getISOLanguages(); *code != nullptr; ++code) {
    if (std::string_view(*code).size() != 2) continue;
    const icu::Locale language(*code);
    words.insert({*code, language.getISO3Language()});
    for (const icu::Locale& reader : {icu::Locale::getEnglish(), language}) {
      icu::UnicodeString name;
      std::string bytes;
      words.insert(language.getDisplayLanguage(reader, name).foldCase().toUTF8String(bytes));
    }
  }
  return words;
}

std::vector<std::string> words_of_cell(std::string_view cell) {
  std::string spaced = lower_case(cell);
  constexpr std::string_view kGaps = "-_()\"0123456789";
  std::ranges::replace_if(spaced, [&](char byte) { return kGaps.find(byte) != kGaps.npos; }, ' ');
  std::vector<std::string> words;
  for_each_word(spaced, [&](std::string_view word) { words.emplace_back(word); });
  return words;
}

bool is_header_cell(const std::vector<std::string>& words) {
  static const std::set<std::string> known = words_of_headers();
  return known.contains(words.front()) && std::ranges::all_of(words, [](const std::string& word) {
           return known.contains(word) || word.size() == 2 || is_script_code(word);
         });
}

}  // namespace

void HeaderCheck::add(const TextPair& pair, int64_t line) {
  constexpr size_t kMostBytes = 32;
  if (pairs_left_ == 0 || is_blank(pair.source) || is_blank(pair.target)) return;
  --pairs_left_;
  if (is_memory(files_.stated_format().value_or(PairFormat::kTsv))) return;
  if (std::max(pair.source.size(), pair.target.size()) > kMostBytes) return;
  const std::vector source = words_of_cell(pair.source);
  const std::vector target = words_of_cell(pair.target);
  if (source.empty() || target.empty() || !is_header_cell(source) || !is_header_cell(target))
    return;
  pairs_left_ = 0;
  log::warn("{}, line {}: {:?} and {:?} look like a header, and are kept as a pair: {}",
            files_.name(), line, pair.source, pair.target,
            files_.target.empty() ? "give those names in --columns" : "remove that line");
}

}  // namespace attend
