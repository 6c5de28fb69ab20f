#include "data/verbatim/restore/stand_ins.h"

#include <algorithm>

#include "core/base/utf8.h"
#include "data/noise/character_classes.h"
#include "data/verbatim/spans.h"

namespace attend {
namespace {

constexpr float kClearWeight = 0.3;  // of attention on a stand-in

// The runs of words that spell `text`.
std::vector<Range> occurrences(const OutputWords& words, std::string_view text) {
  std::vector<Range> found;
  for (int64_t begin = 0; begin < std::ssize(words); ++begin) {
    std::string_view rest = text;
    int64_t end = begin;
    for (; end < std::ssize(words) && !words[end].is_verbatim && rest.starts_with(words[end].text);
         ++end)
      rest.remove_prefix(words[end].text.size());
    if (rest.empty()) found.push_back({begin, end});
  }
  return found;
}

// A number may have letters beside it, as in "37px". It becomes a word of its own.
void isolate_number(OutputWords& words, std::string_view number) {
  const auto is_digit = [](char32_t character) { return character >= '0' && character <= '9'; };
  for (int64_t i = 0; i < std::ssize(words); ++i) {
    const std::string_view text = words[i].text;
    const size_t at = words[i].is_verbatim ? text.npos : text.find(number);
    if (at == text.npos || text == number || is_digit(last_character(text.substr(0, at))) ||
        is_digit(first_character(text.substr(at + number.size())))) {
      continue;
    }
    const size_t cut = at > 0 ? at : number.size();
    OutputWord rest = words[i];
    rest.gap.clear();
    rest.text.erase(0, cut);
    words[i].text.resize(cut);
    words.insert(words.begin() + i + 1, std::move(rest));
  }
}

// Where the model has left a stand-in out, it has mostly written some other number or bracket for
// it. Those words make way. Without any, the range is empty.
Range place_of_missing(const OutputWords& words, const StandIn& stand_in, std::string_view source) {
  const auto is_garbled = [&](const OutputWord& word) {
    return !word.is_verbatim && word.weight_in(stand_in.bytes) > kClearWeight &&
           word.text.find_first_of("0123456789{}") != std::string::npos &&
           (word.is_mark || source.find(word.text) == std::string_view::npos);
  };
  const auto first = std::ranges::find_if(words, is_garbled);
  const auto last = std::find_if_not(first, words.end(), is_garbled);
  if (first != last) return {first - words.begin(), last - words.begin()};
  const int64_t cut =
      best_cut(words, stand_in.bytes.begin, [](int64_t /*cut*/) { return true; }).value_or(0);
  return {cut, cut};
}

// Whether `text` holds `original` at the byte `at` as it is, and not as part of a longer span.
bool stands_alone(const std::string& text, int64_t at, std::string_view original) {
  const Range own{at, at + std::ssize(original)};
  return std::ranges::none_of(find_verbatim(text), [&](const VerbatimSpan& span) {
    return !overlap(span.bytes, own).empty() && overlap(span.bytes, own) != span.bytes;
  });
}

// The text of the words from `place` on, in the direction `step`, up to a gap or a few words.
std::string touching_text(const OutputWords& words, int64_t place, int64_t step) {
  std::string text;
  for (int count = 0; count < 4 && place >= 0 && place < std::ssize(words);
       ++count, place += step) {
    if (step > 0 && !words[place].gap.empty()) break;
    text.insert(step > 0 ? text.size() : 0, words[place].text);
    if (!words[place].gap.empty()) break;
  }
  return text;
}

bool is_letter_between_spaces(char32_t character) {
  return character_class(character).kind <= CharacterClass::Kind::kDigit;
}

// An original must not become a longer address, nor run into a word unless it did so in the source.
void put_original(OutputWords& words, Range place, const StandIn& stand_in, Range segment,
                  std::string_view plain) {
  const char32_t before = last_character(plain.substr(0, stand_in.bytes.begin));
  const char32_t after = first_character(plain.substr(stand_in.bytes.end));
  const std::string& original = stand_in.original;
  std::string gap = !place.empty() ? words[place.begin].gap : before == ' ' ? " " : "";
  const std::string left = touching_text(words, place.begin - 1, -1);
  if (gap.empty() &&
      (!stands_alone(left + original, std::ssize(left), original) ||
       (is_letter_between_spaces(last_character(left)) && !is_letter_between_spaces(before)))) {
    gap = " ";
  }
  const std::string right = touching_text(words, place.end, 1);
  if (!right.empty() &&
      (!stands_alone(original + right, 0, original) ||
       (is_letter_between_spaces(first_character(right)) && !is_letter_between_spaces(after)))) {
    words[place.end].gap = " ";
  }
  words.erase(words.begin() + place.begin, words.begin() + place.end);
  words.insert(words.begin() + place.begin, {.gap = place.begin > 0 ? gap : "",
                                             .text = original,
                                             .sources = {{stand_in.bytes, 1}},
                                             .segment = segment,
                                             .is_verbatim = true});
}

}  // namespace

void restore_stand_ins(OutputWords& words, Range segment, const MarkedLine& line) {
  const auto begin_of = [](const StandIn& stand_in) { return stand_in.bytes.begin; };
  const std::span own(std::ranges::lower_bound(line.stand_ins, segment.begin, {}, begin_of),
                      std::ranges::lower_bound(line.stand_ins, segment.end, {}, begin_of));
  std::vector<const StandIn*> missing;
  for (const StandIn& stand_in : own) {
    const std::string_view text = slice(line.plain, stand_in.bytes);
    isolate_number(words, text);
    const std::vector<Range> found = occurrences(words, text);
    if (found.empty()) {
      missing.push_back(&stand_in);
      continue;
    }
    const auto weight_of = [&](Range place) {
      return words[place.begin].weight_in(stand_in.bytes);
    };
    put_original(words, std::ranges::max(found, {}, weight_of), stand_in, segment, line.plain);
  }
  for (const StandIn* stand_in : missing) {
    put_original(words, place_of_missing(words, *stand_in, slice(line.plain, segment)), *stand_in,
                 segment, line.plain);
  }
  // A number may also be the model's own, as for "thirty-seven".
  for (const StandIn& stand_in : own) {
    const std::string_view text = slice(line.plain, stand_in.bytes);
    const std::vector<Range> repeats = occurrences(words, text);
    for (auto repeat = repeats.rbegin(); repeat != repeats.rend(); ++repeat) {
      if (text.starts_with('{') || words[repeat->begin].weight_in(stand_in.bytes) > kClearWeight)
        erase_words(words, *repeat);
    }
  }
}

}  // namespace attend
