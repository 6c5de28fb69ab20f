#include "data/verbatim/restore/place_elements.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/utf8.h"
#include "data/text/characters.h"
#include "data/text/entities.h"

namespace attend {
namespace {

class ElementWriter {
 public:
  ElementWriter(const OutputWords& words, const MarkedLine& line, std::string& text)
      : words_(words), line_(line), text_(text), owners_(words.size()) {}

  // Writes the words at `places`, which translate `bytes`, with the `elements` among them.
  void write(Range places, Range bytes, std::span<const InlineElement> elements) {
    for (const auto& [element, own] : placed(places, bytes, elements)) {
      write_words_until(own.begin);
      if (!own.empty()) write_gap();
      // What lies between words keeps to the word that it touched.
      const bool leans_right =
          own.begin == places.begin || (element->has_space_before && !element->has_space_after);
      if (own.empty() && leans_right && own.begin < places.end) write_gap();
      if (own.empty() && element->has_space_before && !text_.ends_with(' ')) text_ += ' ';
      text_ += element->opening;
      write(own, element->bytes, element->children);
      text_ += element->closing;
      if (own.empty() && element->has_space_after && has_written_gap_) text_ += ' ';
    }
    write_words_until(places.end);
  }

  std::vector<int64_t> take_beginnings() { return std::move(beginnings_); }

 private:
  struct Placed {
    const InlineElement* element;
    Range places;  // of its words; empty for an element between two words
  };

  // The elements whose words are clearest choose first. Those without words keep their order.
  std::vector<Placed> placed(Range places, Range bytes, std::span<const InlineElement> elements) {
    std::vector<std::pair<float, const InlineElement*>> by_gain;
    for (const InlineElement& element : elements) {
      if (!is_blank(slice(line_.plain, element.bytes)))
        by_gain.emplace_back(best_words(element, places, bytes, elements.data()).second, &element);
    }
    std::ranges::stable_sort(by_gain, std::greater(), [](const auto& one) { return one.first; });
    std::vector<Placed> all(elements.size());
    for (const auto& [gain, element] : by_gain) {
      const Range own =
          without_stray_marks(best_words(*element, places, bytes, elements.data()).first, *element,
                              places, elements.data());
      std::fill_n(owners_.begin() + own.begin, own.size(), Owner{elements.data(), element});
      all[element - elements.data()].places = own;
    }
    for (int64_t earliest = places.begin, i = 0; i < std::ssize(all); ++i) {
      all[i].element = &elements[i];
      if (!all[i].places.empty()) continue;
      earliest = best_gap(elements[i], {earliest, places.end}, elements.data());
      all[i].places = {earliest, earliest};
    }
    std::ranges::stable_sort(
        all, {}, [](const Placed& one) { return std::pair(one.places.begin, one.places.end); });
    return all;
  }

  // The words at `places` of the segments that hold some of `bytes`.
  Range candidates_for(Range bytes, Range places) const {
    const auto first = std::ranges::partition_point(
        words_, [&](const OutputWord& word) { return word.segment.end <= bytes.begin; });
    const auto last = std::ranges::partition_point(
        words_, [&](const OutputWord& word) { return word.segment.begin < bytes.end; });
    return overlap({first - words_.begin(), last - words_.begin()}, places);
  }

  // The free run of words with the most weight inside the element and the least outside it, and
  // that gain. It has a word if any is free.
  std::pair<Range, float> best_words(const InlineElement& element, Range places, Range bytes,
                                     const InlineElement* siblings) const {
    constexpr float kNeutralWeight = 0.45;
    if (trimmed(slice(line_.plain, element.bytes)).size() ==
        trimmed(slice(line_.plain, bytes)).size())
      return {places, 0};
    const Range candidates = candidates_for(element.bytes, places);
    std::pair<Range, float> best{{}, -INFINITY};
    int64_t begin = candidates.begin;
    float gain = 0;
    for (int64_t i = candidates.begin; i < candidates.end; ++i) {
      if (gain <= 0) std::tie(begin, gain) = std::pair(i, 0);
      gain += words_[i].weight_in(element.bytes) - kNeutralWeight;
      if (owners_[i].siblings == siblings) {
        gain = 0;
      } else if (gain > best.second) {
        best = {{begin, i + 1}, gain};
      }
    }
    return best;
  }

  // A model looks at "because" as it writes the comma before "weil". Such a mark is left outside,
  // unless the element has one there too.
  Range without_stray_marks(Range own, const InlineElement& element, Range places,
                            const InlineElement* siblings) const {
    const std::string_view source = trimmed(slice(line_.plain, element.bytes));
    if (own.empty() || own == places || !has_letters(source)) return own;
    const auto is_stop = [&](int64_t place) {
      return words_[place].text.find_first_not_of(",.;:") == std::string::npos;
    };
    if (own.size() == 1 && is_stop(own.begin) && own.end < places.end &&
        owners_[own.end].siblings != siblings) {
      ++own.end;
    }
    if (own.size() > 1 && is_stop(own.begin) && u_isalnum(first_character(source)) != 0)
      ++own.begin;
    if (own.size() > 1 && is_stop(own.end - 1) && u_isalnum(last_character(source)) != 0) --own.end;
    return own;
  }

  int64_t best_gap(const InlineElement& element, Range places,
                   const InlineElement* siblings) const {
    const auto is_inside_sibling = [&](int64_t cut) {
      return cut > places.begin && cut < places.end && owners_[cut].siblings == siblings &&
             owners_[cut].element == owners_[cut - 1].element;
    };
    const int64_t byte = element.bytes.begin;
    const Range candidates = candidates_for({byte - 1, byte + 1}, places);
    int64_t cut = candidates.begin +
                  best_cut(std::span(words_).subspan(candidates.begin, candidates.size()), byte,
                           [&](int64_t at) { return !is_inside_sibling(candidates.begin + at); })
                      .value_or(0);
    while (is_inside_sibling(cut)) ++cut;
    return cut;
  }

  // The space before the next word, which goes before any tags that open there.
  void write_gap() {
    if (!std::exchange(has_written_gap_, true) && !text_.ends_with(' '))
      text_ += words_[beginnings_.size()].gap;
  }

  void write_words_until(int64_t place) {
    while (std::ssize(beginnings_) < place) {
      const OutputWord& word = words_[beginnings_.size()];
      write_gap();
      beginnings_.push_back(std::ssize(text_));
      text_ += word.is_verbatim ? word.text : with_entities(word.text, line_.escaped);
      has_written_gap_ = false;
    }
  }

  // The element that has last taken a word, and the first of its siblings.
  struct Owner {
    const InlineElement* siblings = nullptr;
    const InlineElement* element = nullptr;
  };

  const OutputWords& words_;
  const MarkedLine& line_;
  std::string& text_;
  std::vector<Owner> owners_;        // [words]
  std::vector<int64_t> beginnings_;  // of the words that have been written
  bool has_written_gap_ = false;     // before the next word
};

}  // namespace

std::vector<int64_t> write_with_elements(const OutputWords& words, const TextRun& run,
                                         const MarkedLine& line, std::string& text) {
  ElementWriter writer(words, line, text);
  writer.write({0, std::ssize(words)}, run.bytes, run.elements);
  return writer.take_beginnings();
}

}  // namespace attend
