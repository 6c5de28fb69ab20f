#include "data/text/sentence_splitter.h"

#include <unicode/brkiter.h>
#include <unicode/localpointer.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <array>

#include "core/base/errors.h"
#include "data/text/characters.h"
#include "data/text/utf8.h"

namespace attend {
namespace {

bool is_digit_of_number(char byte) {
  return byte >= '0' && byte <= '9';
}

// They write "the 3rd of October" as "3. Oktober".
bool has_ordinals_with_a_period(std::string_view language) {
  constexpr std::array<std::string_view, 15> kLanguages{
      "cs", "da", "de", "et", "fi", "hr", "hu", "is", "lv", "nb", "no", "pl", "sk", "sl", "tr"};
  return std::ranges::count(kLanguages, language) > 0;
}

}  // namespace

struct SentenceSplitter::Rules {
  std::unique_ptr<icu::BreakIterator> breaks;
  bool has_ordinals = false;

  // What ICU would end a sentence at, and should not: an initial, an ordinal, a list's number.
  bool goes_on(std::string_view sentence) const {
    sentence = trimmed(sentence);
    if (!has_visible_text(sentence)) return true;
    if (!sentence.ends_with('.') || sentence.size() == 1) return false;
    sentence.remove_suffix(1);
    std::string_view word = sentence.substr(sentence.find_last_of(" (") + 1);
    if (word.empty()) return false;
    if (word.size() <= 2 && std::ranges::all_of(word, is_digit_of_number)) {
      return has_ordinals || word == sentence;
    }
    return u_isupper(take_character(word)) != 0 && word.empty();
  }
};

SentenceSplitter::SentenceSplitter(const std::string& language)
    : rules_(std::make_unique<Rules>()) {
  UErrorCode status = U_ZERO_ERROR;
  icu::Locale locale = icu::Locale::createCanonical(language.c_str());
  if (*locale.getISO3Language() == '\0') {
    throw InputError("'{}' is not the code of a language, such as en or pt-BR", language);
  }
  locale.setKeywordValue("ss", "standard", status);  // with the language's abbreviations
  rules_->breaks.reset(icu::BreakIterator::createSentenceInstance(locale, status));
  if (status > U_ZERO_ERROR) throw Error("cannot split sentences: {}", u_errorName(status));
  rules_->has_ordinals = has_ordinals_with_a_period(locale.getLanguage());
}

SentenceSplitter::~SentenceSplitter() = default;

std::vector<std::string_view> SentenceSplitter::split(std::string_view line) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUTextPointer text(
      utext_openUTF8(nullptr, line.data(), std::ssize(line), &status));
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
