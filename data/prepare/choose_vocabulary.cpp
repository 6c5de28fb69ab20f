#include "data/prepare/choose_vocabulary.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/base/utf8.h"
#include "data/pairs/pair_sample.h"
#include "data/vocabulary/extension.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

constexpr int64_t kMostWordsByDefault = 250'000;

// A protocol buffer that begins with a list of pieces: field 1, a length, and field 1 again.
bool is_sentencepiece_model(const fs::path& file, ByteStream& stream) {
  const std::string_view start = stream.peek(4);
  return file.extension() == ".model" || file.extension() == ".spm" ||
         (start.size() >= 4 && start[0] == '\n' && start[2] == '\n' && start[1] == start[3] + 9);
}

Vocabularies load_ready(const fs::path& path) {
  constexpr size_t kMostModelBytes = 256 << 20;
  if (fs::is_directory(path)) return Vocabularies::load(path);
  ByteStreamPtr stream = open_file(path);
  if (!is_sentencepiece_model(path, *stream)) {
    return Vocabularies(read_dictionary(SentenceReader(std::move(stream))));
  }
  return Vocabularies(Vocabulary(Segmenter(stream->read_all(kMostModelBytes), path)));
}

Vocabularies without_segmenters(const Vocabularies& ready) {
  const auto of_words = [&](Side side) {
    const Vocabulary::Parts& parts = ready[side].parts();
    return Vocabulary({.pieces = parts.pieces,
                       .special = parts.special,
                       .language_tokens = parts.language_tokens});
  };
  return {of_words(Side::kSource), of_words(Side::kTarget), ready.tables()};
}

Vocabularies with_missing_letters(const Vocabularies& ready, std::span<ParallelText> corpora) {
  if (!may_lack_letters(ready)) return ready;
  Alphabets alphabets;
  for_each_usable_pair(corpora, "Reading", [&](std::string_view source, std::string_view target) {
    alphabets.add(source, Side::kSource);
    alphabets.add(target, Side::kTarget);
  });
  Vocabularies extended = alphabets.added_to(ready);
  const auto added = [&](Side side) { return extended[side].size() - ready[side].size(); };
  const int64_t count = added(Side::kSource) + (ready.are_separate() ? added(Side::kTarget) : 0);
  if (count > 0) log::info("The vocabulary gets {} piece(s) for characters that it lacks", count);
  return extended;
}

Vocabularies separate(const Vocabulary& source, const Vocabulary& target) {
  return {source, target, Vocabularies::Tables::kSeparate};
}

std::optional<int64_t> size_of(Side side, const VocabularyOptions& options) {
  return side == Side::kTarget && options.target_size ? options.target_size : options.size;
}

Vocabularies count_words(const VocabularyOptions& options, std::span<ParallelText> corpora) {
  BothSides<WordCounter> words;
  for_each_usable_pair(corpora, "Reading", [&](std::string_view source, std::string_view target) {
    words.source.add(source);
    (options.are_separate ? words.target : words.source).add(target);
  });
  const auto most_frequent = [&](Side side) {
    const std::optional<int64_t> size = size_of(side, options);
    const Vocabulary vocabulary = words[side].vocabulary(size.value_or(kMostWordsByDefault));
    if (size && vocabulary.size() < *size) {
      log::info("The text yields only {} tokens, so the vocabulary size is lowered from {}",
                vocabulary.size(), *size);
    }
    return vocabulary;
  };
  const Vocabulary source = most_frequent(Side::kSource);
  return options.are_separate ? separate(source, most_frequent(Side::kTarget))
                              : Vocabularies(source);
}

// Fills `sample` from the corpora, and returns its lines without those of the pairs that are noise,
// which would take pieces and never train them. A corpus's rules are known only once it is read.
std::vector<std::string> clean_sample(std::span<ParallelText> corpora, PairSample& sample) {
  std::vector<const ParallelText*> origins;  // [sampled pairs]
  for (ParallelText& corpus : corpora) {
    for_each_usable_pair({&corpus, 1}, "Reading", [&](auto source, auto target) {
      const std::optional<size_t> place = sample.offer(source, target);
      if (place == origins.size()) origins.emplace_back();
      if (place) origins[*place] = &corpus;
    });
  }
  std::vector<std::string> lines = sample.take_lines();
  size_t kept = 0;
  for (size_t i = 0; i < lines.size(); i += 2) {
    if (origins[i / 2]->drops_as_noise({lines[i], lines[i + 1]})) continue;
    lines[kept++].swap(lines[i]);
    lines[kept++].swap(lines[i + 1]);
  }
  if (kept > 0) lines.resize(kept);  // else the corpus's own report will say what is wrong
  return lines;
}

// Text in capitals would otherwise be spelled letter by letter, which is slow to train on and hard
// to learn from. `lines` are sources and targets in turn.
void capitalize_some_sources(std::vector<std::string>& lines) {
  constexpr size_t kPairsPerUpper = 16;
  constexpr size_t kPairsPerTitle = 64;
  for (size_t pair = 1; 2 * pair < lines.size(); ++pair) {
    std::string& source = lines[2 * pair];
    if (pair % kPairsPerUpper == 0) source = upper_case(source);
    if (pair % kPairsPerTitle == kPairsPerTitle - 1) source = title_case(source);
  }
}

Vocabularies learn_pieces(const VocabularyOptions& options, std::span<ParallelText> corpora) {
  // A unigram model is learned from a suffix array, at some 20 bytes a character.
  PairSample sample(options.learning.type == SegmenterType::kBpe ? 500'000 : 200'000);
  std::vector<std::string> lines = clean_sample(corpora, sample);
  const std::vector<std::string> tags = tags_in_text(corpora);
  for (std::string& line : lines) {
    const std::string_view tag = leading_tag(line);
    if (std::binary_search(tags.begin(), tags.end(), tag)) line = std::string(after_tag(line, tag));
  }
  if (!options.size) capitalize_some_sources(lines);
  const auto learn = [&](Side side, std::vector<std::string> text) {
    const BothSides<int64_t> bytes = sample.bytes_offered();
    const std::optional<int64_t> size = size_of(side, options);
    const int64_t suitable =
        pieces_for(options.are_separate ? bytes[side] : bytes.source + bytes.target);
    LearningOptions learning = options.learning;
    learning.may_grow = !size;
    return Vocabulary(learn_segmenter(std::move(text), size.value_or(suitable), learning));
  };
  if (!options.are_separate) return Vocabularies(learn(Side::kSource, std::move(lines)));
  BothSides<std::vector<std::string>> sides;
  for (size_t i = 0; i < lines.size(); ++i) sides[kSides[i % 2]].push_back(std::move(lines[i]));
  const Vocabulary source = learn(Side::kSource, std::move(sides.source));
  return separate(source, learn(Side::kTarget, std::move(sides.target)));
}

}  // namespace

Vocabularies choose_vocabulary(const VocabularyOptions& options, std::span<ParallelText> corpora) {
  if (options.ready) {
    Vocabularies ready = load_ready(*options.ready);
    if (options.ready_target)
      ready = separate(ready.source(), load_ready(*options.ready_target).target());
    if (options.are_separate && !ready.are_separate()) {
      throw InputError(
          "{} is one vocabulary for both sides: add --target-vocab, or leave out --separate-vocabs",
          *options.ready);
    }
    return with_missing_letters(options.is_pre_split ? without_segmenters(ready) : ready, corpora);
  }
  return options.is_pre_split ? count_words(options, corpora) : learn_pieces(options, corpora);
}

}  // namespace attend
