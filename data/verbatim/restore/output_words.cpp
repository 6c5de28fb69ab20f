#include "data/verbatim/restore/output_words.h"

#include <algorithm>

#include "core/base/utf8.h"
#include "data/noise/character_classes.h"

namespace attend {

float OutputWord::weight_in(Range bytes) const {
  float weight = 0;
  for (const Source& source : sources) {
    if (!overlap(source.bytes, bytes).empty()) weight += source.weight;
  }
  return weight;
}

OutputWords words_of(std::string_view translation, Range segment) {
  OutputWords words;
  for (int64_t done = 0; const WordPart& part : word_parts(translation)) {
    words.push_back({.gap = std::string(slice(translation, {done, part.bytes.begin})),
                     .text = std::string(slice(translation, part.bytes)),
                     .segment = segment,
                     .is_mark = part.kind == WordPart::Kind::kMark});
    done = part.bytes.end;
  }
  return words;
}

void erase_words(OutputWords& words, Range places) {
  if (places.end < std::ssize(words) && !words[places.end].is_mark) {
    std::string& gap = words[places.end].gap;
    if (places.begin == 0 || gap.empty()) gap = words[places.begin].gap;
  }
  words.erase(words.begin() + places.begin, words.begin() + places.end);
}

void link_to_themselves(OutputWords& words, std::string_view plain) {
  if (words.empty()) return;
  const Range segment = words.front().segment;
  const std::vector<WordPart> parts = word_parts(slice(plain, segment));
  for (size_t i = 0; i < std::min(words.size(), parts.size()); ++i)
    words[i].sources = {{parts[i].bytes.relative_to(-segment.begin), 1}};
}

void link_by_attention(OutputWords& words, std::string_view plain, std::string_view translation,
                       const BothSides<std::vector<Range>>& tokens,
                       std::span<const AttentionLink> links) {
  if (words.empty()) return;
  const Range segment = words.front().segment;
  const std::vector<Range> sources = bytes_of_parts(word_parts(slice(plain, segment)));
  const std::vector<Range> targets = bytes_of_parts(word_parts(translation));
  const auto add = [](OutputWord& word, Range bytes, float weight) {
    const auto known = std::ranges::find(word.sources, bytes, &OutputWord::Source::bytes);
    (known == word.sources.end() ? word.sources.emplace_back(bytes, 0) : *known).weight += weight;
  };
  // A token may hold several parts, as "l'eau" or two Chinese characters do.
  const auto parts_of = [](std::span<const Range> parts, Range token) {
    const int64_t first = range_at(parts, token.begin);
    return Range{first, std::max<int64_t>(first, range_at(parts, token.end - 1)) + 1};
  };
  for (const auto& [source, target, weight] : sources.empty() ? links.first(0) : links) {
    const Range from = parts_of(sources, tokens.source[source]);
    const Range to = parts_of(targets, tokens.target[target]);
    for (int64_t j = to.begin; j < to.end; ++j) {
      for (int64_t i = from.begin; i < from.end; ++i)
        add(words[j], sources[i].relative_to(-segment.begin),
            weight / static_cast<float>(from.size()));
    }
  }
  for (OutputWord& word : words) {
    const float total = word.weight_in(segment);
    for (OutputWord::Source& source : word.sources) source.weight /= total;
  }
}

std::optional<int64_t> best_cut(std::span<const OutputWord> words, int64_t byte,
                                const std::function<bool(int64_t)>& is_allowed) {
  // Not inside "aujourd'hui", but before a closing mark and anywhere in Chinese.
  const auto splits_word = [&](int64_t cut) {
    const auto touches_last = [&](int64_t at) {
      return at < std::ssize(words) && words[at].gap.empty();
    };
    const auto is_unspaced = [](char32_t character) {
      return character_class(character).kind == CharacterClass::Kind::kUnspacedLetter;
    };
    return cut > 0 && touches_last(cut) &&
           (!words[cut].is_mark || (touches_last(cut + 1) && !words[cut + 1].is_mark)) &&
           !is_unspaced(last_character(words[cut - 1].text)) &&
           !is_unspaced(first_character(words[cut].text));
  };
  std::optional<int64_t> best;
  float best_score = 0;
  float score = 0;
  for (int64_t cut = 0; cut <= std::ssize(words); ++cut) {
    if (cut > 0) score += words[cut - 1].weight_in({0, byte}) - 0.5F;
    if ((best && score <= best_score) || splits_word(cut) || !is_allowed(cut)) continue;
    best = cut;
    best_score = score;
  }
  return best;
}

}  // namespace attend
