#include "decode/restore/stand_ins.h"

#include <algorithm>

#include "core/base/utf8.h"
#include "data/verbatim/spans.h"

namespace attend {
namespace {

// The next word takes over the gap, unless it is a closing mark.
void erase_words(OutputWords& words, Range places) {
  if (places.end < std::ssize(words) && !words[places.end].is_mark) {
    std::string& gap = words[places.end].gap;
    if (places.begin == 0 || gap.empty()) gap = words[places.begin].gap;
  }
  words.erase(words.begin() + places.begin, words.begin() + places.end);
}

// The runs of words that spell `text`.
std::vector<Range> occurrences(const OutputWords& words, std::string_view text) {
  std::vector<Range> found;
  for (int64_t begin = 0; begin < std::ssize(words); ++begin) {
    std::string_view rest = text;
    int64_t end = begin;
    for (; end < std::ssize(words) && !words[end].is_verbatim && rest.starts_with(words[end].text); ++end)
      rest.remove_prefix(words[end].text.size());
    if (rest.empty()) found.push_back({begin, end});
  }
  return found;
}

// A number may have letters beside it, as in "17px". It becomes a word of its own.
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
    return !word.is_verbatim && word.weight_in(stand_in.bytes) > 0.3F &&
           word.text.find_first_of("0123456789{}") != std::string::npos &&
           (word.is_mark || source.find(word.text) == std::string_view::npos);
  };
  const auto first = std::ranges::find_if(words, is_garbled);
  const auto last = std::find_if_not(first, words.end(), is_garbled);
  if (first != last) return {first - words.begin(), last - words.begin()};
  const auto splits_no_word = [&](int64_t cut) {
    return cut == 0 || cut == std::ssize(words) || !words[cut].gap.empty() ||
           (words[cut].is_mark && (cut + 1 == std::ssize(words) || !words[cut + 1].gap.empty())) ||
           !is_ascii(words[cut].text + words[cut - 1].text);
  };
  const int64_t cut = best_cut(words, stand_in.bytes.begin, splits_no_word).value_or(0);
  return {cut, cut};
}

// An original that stood apart in the source must not run into a word, or become a longer address.
void put_original(OutputWords& words, Range place, const StandIn& stand_in, Range segment,
                  std::string_view plain) {
  const bool had_space_before = last_character(plain.substr(0, stand_in.bytes.begin)) == ' ';
  const char32_t after = first_character(plain.substr(stand_in.bytes.end));
  OutputWord original{.gap = !place.empty() ? words[place.begin].gap : place.begin > 0 && had_space_before ? " " : "",
                      .text = stand_in.original,
                      .sources = {{stand_in.bytes, 1}},
                      .segment = segment,
                      .is_verbatim = true};
  const auto would_join = [](const OutputWord& word) {
    return word.is_verbatim || (word.is_mark ? word.text.find_first_of("-_/@=+%&#") == 0
                                             : word_parts(word.text).front().kind == WordPart::Kind::kLetters);
  };
  if (original.gap.empty() && had_space_before && place.begin > 0 &&
      (would_join(words[place.begin - 1]) || words[place.begin - 1].text == ".")) {
    original.gap = " ";
  }
  if (place.end < std::ssize(words) && words[place.end].gap.empty()) {
    OutputWord& next = words[place.end];
    const bool had_boundary = after == ' ' || std::u32string_view(U".,;:!?)").find(after) != std::u32string_view::npos;
    const bool leads_into_word = next.is_mark && place.end + 1 < std::ssize(words) &&
                                 words[place.end + 1].gap.empty() && would_join(words[place.end + 1]);
    if (had_boundary && would_join(next)) next.gap = " ";
    if (after == ' ' && leads_into_word && is_ascii(next.text)) next.gap = " ";
  }
  words.erase(words.begin() + place.begin, words.begin() + place.end);
  words.insert(words.begin() + place.begin, std::move(original));
}

std::vector<Range> invented_spans(std::string_view text, std::string_view allowed) {
  std::vector<Range> invented;
  std::optional<std::string> squeezed;
  for (const VerbatimSpan& span : find_verbatim(text)) {
    if (span.kind == VerbatimSpan::Kind::kEntity || span.element == "unk") continue;
    const auto squeeze = [](std::string_view part) {
      std::string result = lower_case(part);
      std::erase(result, ' ');
      return result;
    };
    if (!squeezed) squeezed = squeeze(allowed);
    if (squeezed->find(squeeze(slice(text, span.bytes))) == std::string::npos)
      invented.push_back(span.bytes);
  }
  return invented;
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
    const auto weight_of = [&](Range place) { return words[place.begin].weight_in(stand_in.bytes); };
    put_original(words, std::ranges::max(found, {}, weight_of), stand_in, segment, line.plain);
  }
  for (const StandIn* stand_in : missing) {
    put_original(words, place_of_missing(words, *stand_in, slice(line.plain, segment)), *stand_in,
                 segment, line.plain);
  }
  for (const StandIn& stand_in : own) {
    for (std::vector<Range> repeats;
         !(repeats = occurrences(words, slice(line.plain, stand_in.bytes))).empty();) {
      erase_words(words, repeats.back());
    }
  }
}

bool has_invented_spans(std::string_view text, std::string_view allowed) {
  return !invented_spans(text, allowed).empty();
}

// Again and again, since the text on both sides of a span may make another.
void drop_invented_spans(OutputWords& words, std::string_view allowed) {
  while (true) {
    std::string text;
    std::vector<int64_t> ends;
    for (const OutputWord& word : words)
      ends.push_back(std::ssize(text.append(word.gap).append(word.is_verbatim ? " " : word.text)));
    const std::vector<Range> invented = invented_spans(text, allowed);
    if (invented.empty()) return;
    const int64_t first = std::ranges::upper_bound(ends, invented.back().begin) - ends.begin();
    const int64_t last = std::ranges::lower_bound(ends, invented.back().end) - ends.begin();
    for (int64_t i = last; i >= first; --i) {
      if (!words[i].is_verbatim) erase_words(words, {i, i + 1});
    }
  }
}

}  // namespace attend
