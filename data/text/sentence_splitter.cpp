#include "data/text/sentence_splitter.h"

#include <unicode/brkiter.h>
#include <unicode/localpointer.h>
#include <unicode/uchar.h>
#include <unicode/utext.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>
#include <utility>

#include "core/base/errors.h"
#include "core/base/utf8.h"
#include "data/text/abbreviations.h"
#include "data/text/characters.h"
#include "data/text/openers.h"
#include "data/text/quotations.h"

namespace attend {
namespace {

using Ends = std::vector<int64_t>;  // the offsets in a line at which a sentence follows another

// The rules look no further from a possible end, so that their time is linear in the line.
constexpr int64_t kBytesOfContext = 200;

std::string_view text_before(std::string_view line, int64_t end, int64_t begin = 0) {
  begin = std::max(begin, end - kBytesOfContext);
  return line.substr(begin, end - begin);
}

std::string_view without_leading_spaces(std::string_view text) {
  for (std::string_view rest = text; !rest.empty() && u_isUWhiteSpace(take_character(rest)) != 0;) {
    text = rest;
  }
  return text;
}

// Whether the ? or ! before `end` is within a word such as example.org/find?q=dog.
bool is_in_address(std::string_view line, int64_t end) {
  const auto is_gap = [](char byte) { return byte <= ' ' || byte > '~'; };
  const std::string_view before = text_before(line, end);
  if (is_gap(before.back()) || is_gap(line[end])) return false;
  const std::string_view after = line.substr(end, kBytesOfContext);
  const std::string_view word(std::find_if(before.rbegin(), before.rend(), is_gap).base(),
                              std::ranges::find_if(after, is_gap));
  return word.find_first_of("/=@#") != word.npos || u_isupper(line[end]) == 0;
}

// Of the languages that write an ordinal with a period, only German goes on with a capital.
bool begins_with_german_date(std::string_view text) {
  constexpr std::array kWords{"Januar ", "Jänner",   "Februar ", "März",       "April",
                              "Mai ",    "Juni",     "Juli ",    "August ",    "September",
                              "Oktober", "November", "Dezember", "Jahrhundert"};
  std::string word(text.substr(0, std::min<size_t>(text.find_first_of(" .,;:?!)"), 20)));
  word += ' ';
  return std::ranges::any_of(kWords, [&](const char* start) { return word.starts_with(start); });
}

// Whether `next` says who spoke `sentence`: "Where?" she asked. "Here!" Tom said.
bool is_speech_before_its_speaker(std::string_view sentence, std::string_view next) {
  const char32_t opening = first_character(next);
  const char32_t last = last_character(sentence);
  if (u_charType(first_character(sentence)) == U_DASH_PUNCTUATION && last != U'.') {
    return u_islower(opening) != 0;
  }
  if (!may_close_quotation(last)) return false;
  if (u_islower(opening) != 0 || opening == U',' || opening == U'と') return true;
  // Only English puts the name first, and so goes on with a capital.
  constexpr std::array kVerbs{" said",  " says",    " asked",  " asks",
                              " cried", " shouted", " replied"};
  const std::string_view after_name = next.substr(std::min(next.find(' '), next.size()));
  return sentence.find_last_of("?!") + 1 > sentence.rfind('.') + 1 &&
         std::ranges::any_of(kVerbs,
                             [&](const char* verb) { return after_name.starts_with(verb); });
}

// French sets a closing mark off by a space, so Unicode's rules give it to the next sentence.
int64_t past_closing_marks(std::string_view line, int64_t end, std::span<const Range> quotations) {
  while (end < std::ssize(line)) {
    std::string_view rest = line.substr(end);
    const char32_t mark = take_character(rest);
    const int64_t after = std::ssize(line) - std::ssize(rest);
    const bool closes = std::ranges::binary_search(quotations, after, {}, &Range::end) ||
                        (mark == U'»' && u_isalnum(first_character(rest)) == 0);
    if (!closes) break;
    end = std::ssize(line) - std::ssize(without_leading_spaces(rest));
  }
  return end;
}

// Whether the quotation is no part of a sentence around it.
bool stands_alone(std::string_view line, Range quotation, const Ends& ends) {
  const std::string_view rest = without_leading_spaces(line.substr(quotation.end, kBytesOfContext));
  const bool begins = is_blank(text_before(line, quotation.begin)) ||
                      std::ranges::binary_search(ends, quotation.begin);
  return begins && (rest.empty() || (std::ranges::binary_search(ends, rest.data() - line.data()) &&
                                     !is_speech_before_its_speaker(
                                         line.substr(quotation.begin, quotation.size()), rest)));
}

// Drops the ends that lie inside a short quotation within a sentence. Other quotations are split,
// each mark staying with its sentence, since a model of sentences would leave some of them out.
Ends outside_short_quotations(std::string_view line, Ends ends) {
  constexpr int64_t kMostBytesOfSeveral = 60;  // two sentences may have more
  const std::vector<Range> quotations = quotations_in(line);
  for (int64_t passed = 0; int64_t& end : ends) {
    end = passed = past_closing_marks(line, std::max(end, passed), quotations);
  }
  Ends kept;
  auto next = ends.begin();
  for (const Range quotation : quotations) {
    const auto first_inside = std::upper_bound(next, ends.end(), quotation.begin);
    const auto past = std::lower_bound(first_inside, ends.end(), quotation.end);
    const bool is_short = past - first_inside < 2 || quotation.size() <= kMostBytesOfSeveral;
    kept.insert(kept.end(), next,
                is_short && !stands_alone(line, quotation, ends) ? first_inside : past);
    next = past;
  }
  kept.insert(kept.end(), next, ends.end());
  return kept;
}

// Only an ASCII letter changes, so the text keeps its length.
std::string with_first_capital(std::string_view text) {
  std::string changed(text);
  changed.front() = static_cast<char>(std::toupper(static_cast<uint8_t>(text.front())));
  return changed;
}

// Unicode's rules would take the letters of <b> for a word in lower case, and know no … as an end.
// They are shown brackets and periods instead.
std::string with_plain_punctuation(std::string_view line) {
  std::string shown(line);
  for (size_t at = 0; (at = shown.find("…", at)) != std::string::npos;) shown.replace(at, 3, "...");
  bool is_before_capital = false;
  for (int64_t at = std::ssize(shown) - 1; at >= 0; --at) {
    const std::string_view before = text_before(line, at);
    const size_t opening = line[at] == '>' ? before.find_last_of("<>") : before.npos;
    if (opening == before.npos || before[opening] != '<') {
      if (line[at] != ' ' && (line[at] & 0xC0) != 0x80)
        is_before_capital = u_isupper(first_character(line.substr(at))) != 0;
      continue;
    }
    const int64_t bytes = std::ssize(before) - static_cast<int64_t>(opening) + 1;
    at -= bytes - 1;
    if (is_before_capital || line[at + 1] == '/') std::fill_n(shown.begin() + at, bytes, ')');
  }
  return shown;
}

}  // namespace

struct SentenceSplitter::Rules {
  std::unique_ptr<icu::BreakIterator> breaks;
  Abbreviations abbreviations;
  WordSet openers;
  Abbreviations of_any_language = abbreviations_of_any_language();

  // Whether `text` begins as "The dog" does.
  bool begins_with_opener(std::string_view text) const {
    constexpr std::array<std::string_view, 11> kOfEnglish{
        "The", "A", "An", "He", "She", "It", "They", "We", "This", "There", "But"};
    const size_t gap = std::min(text.find(' '), text.size());
    const std::string_view word = text.substr(0, gap);
    return (openers.contains(word) || std::ranges::count(kOfEnglish, word) > 0) &&
           u_islower(first_character(trimmed(text.substr(gap)))) != 0;
  }

  // What Unicode's rules end a sentence at, and should not: an abbreviation, an initial, an
  // ordinal, a list's number.
  bool is_false_end(std::string_view sentence, std::string_view next) const {
    sentence = trimmed(sentence);
    if (!has_visible_text(sentence)) return true;
    if (!sentence.ends_with('.') || sentence.size() == 1) return false;
    std::string_view word = sentence.substr(sentence.find_last_of(" (\"") + 1);
    const bool announces = word == "e.g." || word == "i.e." || word == "vs." || word == sentence;
    if (!announces && begins_with_opener(next)) return false;
    if (abbreviations.words.contains(word)) return true;
    if (const size_t mark = sentence.rfind("▁"); word == "." && mark != sentence.npos) {
      std::string joined(sentence.substr(mark + std::string_view("▁").size()));  // from "▁Dr ."
      std::erase(joined, ' ');
      return abbreviations.words.contains(joined);
    }
    if (is_short_number_with_period(word)) {
      return abbreviations.has_ordinals || word == sentence || begins_with_german_date(next);
    }
    word.remove_suffix(1);
    word.remove_prefix(word.rfind('.') + 1);  // J.R.R.
    return !word.empty() && u_isupper(take_character(word)) != 0 && word.empty();
  }

  // Whether `word` is a period after at least so many lower-case letters, and no abbreviation.
  bool is_plain_end(std::string_view word, int least_letters) const {
    if (!word.ends_with('.') || abbreviations.words.contains(word)) return false;
    const std::string capitalized = with_first_capital(word);
    while (u_islower(take_character(word)) != 0) --least_letters;
    return word.empty() && least_letters <= 0 && !abbreviations.words.contains(capitalized);
  }

  // After a period, Unicode's rules begin no sentence in lower case, even after a number, because
  // of "No. 5 is". Where the word before is too long for an abbreviation, they are shown a capital
  // instead, as in "died. 20 others". A line without any capitals needs less evidence.
  std::string with_capitals_at_openings(std::string_view line) const {
    const bool is_uncased = !any_character(line, [](char32_t one) { return u_isupper(one) != 0; });
    std::string shown = with_plain_punctuation(line);
    std::string_view previous;
    for_each_word(line, [&](std::string_view word) {
      const std::string_view last = std::exchange(previous, word);
      if (!last.ends_with('.')) return;
      const size_t at = word.data() - line.data();
      std::string_view rest = word;
      const char32_t opening = take_character(rest);
      const std::string capitalized = with_first_capital(line.substr(at, kBytesOfContext));
      // As in "%s has left.", but a placeholder alone is no sentence.
      const bool is_placeholder =
          std::u32string_view(U"{%@").find(opening) != std::u32string_view::npos &&
          trimmed(capitalized).size() > word.size();
      const int least_letters = is_placeholder || begins_with_opener(capitalized) ? 3
                                : u_isdigit(opening) != 0                         ? 4
                                                                                  : 5;
      const bool opens =
          is_uncased ? last == "." || is_plain_end(last, 3)
                     : is_plain_end(last, least_letters) && !of_any_language.words.contains(last);
      if (opens && (is_placeholder || u_isalnum(opening) != 0))
        std::fill_n(shown.begin() + at, word.size() - rest.size(), 'A');
    });
    return shown;
  }

  Ends ends_by_punctuation(std::string_view line) const {
    UErrorCode status = U_ZERO_ERROR;
    const std::string shown = with_capitals_at_openings(line);
    const icu::LocalUTextPointer text(
        utext_openUTF8(nullptr, shown.data(), std::ssize(shown), &status));
    breaks->setText(text.getAlias(), status);
    if (status > U_ZERO_ERROR) throw Error("cannot split sentences: {}", u_errorName(status));
    Ends ends;
    for (int64_t end = breaks->next(); end > 0 && end < std::ssize(line); end = breaks->next()) {
      const std::string_view sentence = text_before(line, end, ends.empty() ? 0 : ends.back());
      if (!is_in_address(shown, end) &&
          !is_false_end(sentence, line.substr(end, kBytesOfContext))) {
        ends.push_back(end);
      }
    }
    return ends;
  }
};

SentenceSplitter::SentenceSplitter(const std::string& language, const SourceProfile& sources)
    : rules_(std::make_unique<Rules>()) {
  const Abbreviations& further = sources.abbreviations;
  rules_->openers = sources.openers;
  Abbreviations& all = rules_->abbreviations = abbreviations_of(language);
  all.words.insert(further.words.begin(), further.words.end());
  all.has_ordinals = all.has_ordinals || further.has_ordinals;
  UErrorCode status = U_ZERO_ERROR;
  rules_->breaks.reset(icu::BreakIterator::createSentenceInstance(
      icu::Locale::createCanonical(language.c_str()), status));
  if (status > U_ZERO_ERROR) throw Error("cannot split sentences: {}", u_errorName(status));
}

SentenceSplitter::~SentenceSplitter() = default;

std::vector<std::string_view> SentenceSplitter::split(std::string_view line) {
  if (line.empty()) return {};
  Ends ends = rules_->ends_by_punctuation(line);
  if (ends.empty()) return {line};
  // Only a line that is known to hold several sentences is searched for such weak signs.
  std::ranges::copy(unmarked_openings(line, rules_->openers), std::back_inserter(ends));
  std::ranges::sort(ends);
  std::vector<std::string_view> sentences;
  int64_t begin = 0;
  for (const int64_t end : outside_short_quotations(line, std::move(ends))) {
    if (end == begin || end == std::ssize(line)) continue;
    const std::string_view next = line.substr(end, kBytesOfContext);
    if (is_speech_before_its_speaker(trimmed(text_before(line, end, begin)), next)) {
      continue;
    }
    sentences.push_back(line.substr(begin, end - begin));
    begin = end;
  }
  sentences.push_back(line.substr(begin));
  return sentences;
}

}  // namespace attend
