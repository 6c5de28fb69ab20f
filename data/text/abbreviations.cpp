#include "data/text/abbreviations.h"

#include <unicode/resbund.h>
#include <unicode/udata.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/text/characters.h"

namespace attend {
namespace {

constexpr std::array kLanguagesWithLists{"de", "en", "es", "fr", "it", "pt", "ru"};

bool has_ordinals_with_a_period(std::string_view language) {
  constexpr std::array<std::string_view, 15> kLanguages{
      "cs", "da", "de", "et", "fi", "hr", "hu", "is", "lv", "nb", "no", "pl", "sk", "sl", "tr"};
  return std::ranges::count(kLanguages, language) > 0;
}

// ICU's own filter (ss=standard) takes the end of a word for one of them too, and so ends no German
// sentence at "Weber.", for the sake of "r.". So only its lists are used.
Abbreviations listed_by_icu(const icu::Locale& locale) {
  Abbreviations listed{
      .words{"Dr.", "Prof.", "St.", "Sra.", "Srta.", "bzw.", "ca."},  // which some lists lack
      .has_ordinals = has_ordinals_with_a_period(locale.getLanguage())};
  UErrorCode status = U_ZERO_ERROR;
  const icu::ResourceBundle data(U_ICUDATA_NAME U_TREE_SEPARATOR_STRING "brkitr", locale, status);
  if (status == U_USING_DEFAULT_WARNING) return listed;  // it would be the machine's language's
  icu::ResourceBundle list = data.get("exceptions", status).get("SentenceBreak", status);
  while (status <= U_ZERO_ERROR && list.hasNext() != 0) {
    std::string entry;  // such as "z. B."
    for_each_word(list.getNextString(status).toUTF8String(entry),
                  [&](std::string_view word) { listed.words.emplace(word); });
  }
  return listed;
}

// Whether the word has a period inside, or no Latin vowel, as is true of all of the Russian list.
bool is_no_ordinary_word(std::string_view word) {
  return word.find('.') + 1 < word.size() ||
         (word.find_first_of("aeiouyAEIOUY") == word.npos && word.find('\xC3') == word.npos);
}

}  // namespace

Abbreviations abbreviations_of(const std::string& language) {
  if (language.empty()) {
    Abbreviations common = listed_by_icu("en");
    std::ranges::copy_if(abbreviations_of_any_language().words,
                         std::inserter(common.words, common.words.end()), is_no_ordinary_word);
    return common;
  }
  const icu::Locale locale = icu::Locale::createCanonical(language.c_str());
  if (*locale.getISO3Language() == '\0') {
    throw InputError("'{}' is not the code of a language, such as en or pt-BR", language);
  }
  return listed_by_icu(locale);
}

Abbreviations abbreviations_of_any_language() {
  Abbreviations all;
  for (const char* language : kLanguagesWithLists) all.words.merge(listed_by_icu(language).words);
  return all;
}

Abbreviations abbreviations_in(std::span<const std::string> sentences) {
  constexpr std::string_view kAnyShortNumber = "0";
  constexpr size_t kMostBytes = 16;
  struct Uses {
    int64_t inside = 0;  // with a period, and with more of the sentence after it
    int64_t at_end = 0;  // with a period
    int64_t bare = 0;
  };
  std::unordered_map<std::string_view, Uses> uses;  // by the word without its period
  for (const std::string& sentence : sentences) {
    std::vector<std::string_view> words;
    for_each_word(sentence, [&](std::string_view word) { words.push_back(word); });
    for (size_t i = 0; i < words.size(); ++i) {
      std::string_view word = words[i].substr(words[i].find_last_of("(\"") + 1);
      const bool has_period = word.ends_with('.');
      const bool is_number = is_short_number_with_period(word);
      if (word.size() > kMostBytes || (is_number && i == 0)) continue;  // that of a list's item
      word.remove_suffix(has_period ? 1 : 0);
      Uses& of_word = uses[is_number ? kAnyShortNumber : word];
      ++(!has_period ? of_word.bare : i + 1 < words.size() ? of_word.inside : of_word.at_end);
    }
  }
  Abbreviations found;
  for (const auto& [word, count] : uses) {
    if (count.inside < 2) continue;
    if (word == kAnyShortNumber) {
      found.has_ordinals = count.inside > count.at_end;
    } else if (count.inside > 3 * (count.at_end + count.bare) && has_letters(word) &&
               !word.ends_with('.') && is_valid_utf8(word)) {
      found.words.insert(std::string(word) + '.');
    }
  }
  return found;
}

bool is_short_number_with_period(std::string_view word) {
  const size_t digits = word.find_first_not_of("0123456789");
  return (digits == 1 || digits == 2) && word.substr(digits) == ".";
}

}  // namespace attend
