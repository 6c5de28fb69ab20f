#include "data/text/sentence_splitter.h"

#include <unicode/brkiter.h>
#include <unicode/localpointer.h>
#include <unicode/resbund.h>
#include <unicode/uchar.h>
#include <unicode/udata.h>
#include <unicode/utext.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <utility>

#include "core/base/errors.h"
#include "data/text/characters.h"
#include "data/text/utf8.h"

namespace attend {
namespace {

bool is_digit_of_number(char byte) {
  return byte >= '0' && byte <= '9';
}

bool has_capitals(std::string_view text) {
  while (!text.empty()) {
    if (u_isupper(take_character(text)) != 0) return true;
  }
  return false;
}

// They write "the 3rd of October" as "3. Oktober".
bool has_ordinals_with_a_period(std::string_view language) {
  constexpr std::array<std::string_view, 15> kLanguages{
      "cs", "da", "de", "et", "fi", "hr", "hu", "is", "lv", "nb", "no", "pl", "sk", "sl", "tr"};
  return std::ranges::count(kLanguages, language) > 0;
}

using Words = std::set<std::string, std::less<>>;

// ICU's own filter (ss=standard) takes the end of a word for one of them too, and so ends no German
// sentence at "Weber.", for the sake of "r.". Its English list lacks the commonest title.
Words abbreviations_of(const icu::Locale& locale) {
  Words words{"Dr.", "Prof.", "St."};
  UErrorCode status = U_ZERO_ERROR;
  const icu::ResourceBundle data(U_ICUDATA_NAME U_TREE_SEPARATOR_STRING "brkitr", locale, status);
  if (status == U_USING_DEFAULT_WARNING) return words;  // it would be the machine's language's
  icu::ResourceBundle list = data.get("exceptions", status).get("SentenceBreak", status);
  while (status <= U_ZERO_ERROR && list.hasNext() != 0) {
    std::string entry;  // such as "z. B."
    for_each_word(list.getNextString(status).toUTF8String(entry),
                  [&](std::string_view word) { words.emplace(word); });
  }
  return words;
}

}  // namespace

struct SentenceSplitter::Rules {
  std::unique_ptr<icu::BreakIterator> breaks;
  Words abbreviations;
  bool has_ordinals = false;

  // What Unicode's rules end a sentence at, and should not: an abbreviation, an initial, an
  // ordinal, a list's number.
  bool goes_on(std::string_view sentence) const {
    sentence = trimmed(sentence);
    if (!has_visible_text(sentence)) return true;
    if (!sentence.ends_with('.') || sentence.size() == 1) return false;
    std::string_view word = sentence.substr(sentence.find_last_of(" (\"") + 1);
    if (abbreviations.contains(word)) return true;
    const bool is_alone = word == sentence;
    word.remove_suffix(1);
    if (word.empty()) return false;
    if (word.size() <= 2 && std::ranges::all_of(word, is_digit_of_number)) {
      return has_ordinals || is_alone;
    }
    word.remove_prefix(word.rfind('.') + 1);  // J.R.R.
    return !word.empty() && u_isupper(take_character(word)) != 0 && word.empty();
  }

  // Whether `word` is a period after at least so many lower-case letters, and no abbreviation.
  bool is_plain_end(std::string_view word, int least_letters) const {
    if (!word.ends_with('.')) return false;
    std::string capitalized(word);
    capitalized.front() = static_cast<char>(std::toupper(static_cast<uint8_t>(word.front())));
    while (u_islower(take_character(word)) != 0) --least_letters;
    return word.empty() && least_letters <= 0 && !abbreviations.contains(capitalized);
  }

  // After a period, Unicode's rules begin no sentence in lower case, even after a number, because
  // of "No. 5 is". They are shown a capital for the digit in "died. 20 others", and for any first
  // letter in a line that has no capitals.
  std::string with_capitals_at_openings(std::string_view line) const {
    const bool is_uncased = !has_capitals(line);
    std::string shown(line);
    std::string_view previous;
    for_each_word(line, [&](std::string_view word) {
      const std::string_view last = std::exchange(previous, word);
      const bool opens = is_uncased ? last == "." || is_plain_end(last, 3)
                                    : is_digit_of_number(word.front()) && is_plain_end(last, 4);
      std::string_view rest = word;
      if (!opens || u_isalnum(take_character(rest)) == 0) return;
      std::fill_n(shown.begin() + (word.data() - line.data()), word.size() - rest.size(), 'A');
    });
    return shown;
  }
};

SentenceSplitter::SentenceSplitter(const std::string& language)
    : rules_(std::make_unique<Rules>()) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Locale locale = icu::Locale::createCanonical(language.c_str());
  if (*locale.getISO3Language() == '\0') {
    throw InputError("'{}' is not the code of a language, such as en or pt-BR", language);
  }
  rules_->breaks.reset(icu::BreakIterator::createSentenceInstance(locale, status));
  if (status > U_ZERO_ERROR) throw Error("cannot split sentences: {}", u_errorName(status));
  rules_->abbreviations = abbreviations_of(locale);
  rules_->has_ordinals = has_ordinals_with_a_period(locale.getLanguage());
}

SentenceSplitter::~SentenceSplitter() = default;

std::vector<std::string_view> SentenceSplitter::split(std::string_view line) {
  UErrorCode status = U_ZERO_ERROR;
  const std::string shown = rules_->with_capitals_at_openings(line);
  const icu::LocalUTextPointer text(
      utext_openUTF8(nullptr, shown.data(), std::ssize(shown), &status));
  icu::BreakIterator& breaks = *rules_->breaks;
  breaks.setText(text.getAlias(), status);
  if (status > U_ZERO_ERROR) throw Error("cannot split sentences: {}", u_errorName(status));

  std::vector<std::string_view> sentences;
  int32_t begin = 0;
  for (int32_t end = breaks.next(); end != icu::BreakIterator::DONE; end = breaks.next()) {
    const std::string_view sentence = line.substr(begin, end - begin);
    if (end < std::ssize(line) && rules_->goes_on(sentence)) continue;
    sentences.push_back(sentence);
    begin = end;
  }
  return sentences;
}

}  // namespace attend
