#include "data/stream/noise/pair_editor.h"

#include "core/base/utf8.h"
#include "data/stream/stages.h"

namespace attend {
namespace {

// Returns the target parts that translate `sources`, if each of those has a link, and no other
// source part is linked into the result.
std::optional<Range> translation_of(Range sources, const Links& links) {
  constexpr int64_t kMostFurtherParts = 2;
  Range targets{INT64_MAX, 0};
  int64_t next_source = sources.begin;
  for (const auto& [source, target] : links) {
    if (source < sources.begin || source >= sources.end) continue;
    targets = {std::min<int64_t>(targets.begin, target),
               std::max<int64_t>(targets.end, target + 1)};
    if (source == next_source) ++next_source;
  }
  const auto intrudes = [&](Link link) {
    return link.target >= targets.begin && link.target < targets.end &&
           (link.source < sources.begin || link.source >= sources.end);
  };
  if (next_source < sources.end || targets.size() > sources.size() + kMostFurtherParts ||
      std::ranges::any_of(links, intrudes)) {
    return {};
  }
  return targets;
}

bool is_likely_content_word(const WordPart& part) {
  return part.kind == WordPart::Kind::kUnspacedLetter ||
         (part.kind == WordPart::Kind::kLetters && part.bytes.size() >= 4);
}

}  // namespace

std::string edited(std::string_view text, std::vector<TextEdit> edits) {
  std::ranges::stable_sort(edits, {}, [](const TextEdit& edit) { return edit.bytes.begin; });
  std::string result;
  int64_t done = 0;
  for (const auto& [bytes, replacement] : edits) {
    result.append(slice(text, {done, bytes.begin})).append(replacement);
    done = bytes.end;
  }
  return result.append(text.substr(done));
}

PairEditor::PairEditor(const Dataset& data, DataConfig config)
    : data_(data),
      config_(std::move(config)),
      texts_(token_texts_of(data.vocabularies())),
      hint_marks_(HintMarks::of(data.vocabularies())),
      encoder_(data.vocabularies()) {}

bool PairEditor::has_unknown_token(const Example& example) const {
  return std::ranges::any_of(kSides, [&](Side side) {
    return std::ranges::count(example.tokens[side], data_.vocabularies()[side].unknown_id()) > 0;
  });
}

std::string PairEditor::text_of(const Example& example, Side side) const {
  return std::string(trimmed(texts_[side].spell(example.tokens[side]).text));
}

void PairEditor::rewrite(Example& example, Side side, std::string_view text,
                         std::span<const Hint> hints) {
  const Vocabularies& vocabularies = data_.vocabularies();
  TokenIds& ids = example.tokens[side];
  const auto is_tag = [&](TokenId id) {
    return side == Side::kSource ? vocabularies.is_tag(id)
                                 : vocabularies.target().is_language_token(id);
  };
  ids.erase(std::ranges::find_if_not(ids, is_tag), ids.end());
  const auto append = [&](std::string_view part, TokenIds& to) { encoder_.append(part, side, to); };
  if (hint_marks_ && !hints.empty()) return hint_marks_->encode(text, hints, append, ids);
  append(text, ids);
}

int64_t PairEditor::tokens_in(std::string_view text, Side side) {
  TokenIds ids;
  encoder_.append(text, side, ids);
  return std::ssize(ids);
}

AnchoredPair PairEditor::anchor(const Example& example, int64_t count, Random& random) const {
  constexpr float kLeastProbability = 0.85;
  AnchoredPair pair{{text_of(example, Side::kSource), text_of(example, Side::kTarget)}};
  const PairParts parts = parts_of_pair({pair.text.source, pair.text.target});
  const Links links = data_.quick_aligner().align(
      keys_of(parts), kLeastProbability,
      is_reversed(example.pair, example.epoch, config_) ? Side::kTarget : Side::kSource);
  for (int64_t tries = 6 * count; tries > 0 && !links.empty(); --tries) {
    const int64_t first = links[random.below(links.size())].source;
    if (!is_likely_content_word(parts.source[first])) continue;
    const int64_t length = random.below(3) > 0 ? 1 : 2 + static_cast<int64_t>(random.below(2));
    const Range sources{first, first + length};
    const std::optional<Range> targets = translation_of(sources, links);
    if (!targets) continue;
    const BothSides<Range> places{sources, *targets};
    BothSides<Range> phrase;
    bool is_usable = true;
    for (const Side side : kSides) {
      const WordPart& last = parts[side][places[side].end - 1];
      phrase[side] = {parts[side][places[side].begin].bytes.begin, last.bytes.end};
      is_usable &= is_likely_content_word(last);
      for (const BothSides<Range>& taken : pair.phrases)
        is_usable &= phrase[side].end < taken[side].begin || taken[side].end < phrase[side].begin;
    }
    if (is_usable) pair.phrases.push_back(phrase);
    if (std::ssize(pair.phrases) == count) break;
  }
  return pair;
}

std::string PairEditor::any_target_word(Random& random) const {
  const Corpus& corpus = data_.training();
  const auto pair = static_cast<int64_t>(random.below(corpus.pairs()));
  const std::string text = texts_.target.spell(corpus.sentence(pair, Side::kTarget)).text;
  const std::vector<WordPart> parts = word_parts(text);
  Range longest;
  for (int tries = 4; tries > 0 && !parts.empty(); --tries) {
    const WordPart& part = parts[random.below(parts.size())];
    if (part.kind != WordPart::Kind::kMark && part.bytes.size() > longest.size())
      longest = part.bytes;
  }
  return std::string(slice(text, longest));
}

}  // namespace attend
