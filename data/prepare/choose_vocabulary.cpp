#include "data/prepare/choose_vocabulary.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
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
    return Vocabulary({ready[side].pieces(), ready[side].parts().special});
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
  if (const int64_t count =
          added(Side::kSource) + (ready.are_separate() ? added(Side::kTarget) : 0);
      count > 0) {
    log::info("The vocabulary gets {} piece(s) for characters that it lacks", count);
  }
  return extended;
}

Vocabularies count_words(std::optional<int64_t> size, std::span<ParallelText> corpora) {
  WordCounter words;
  for_each_usable_pair(corpora, "Reading", [&](std::string_view source, std::string_view target) {
    words.add(source);
    words.add(target);
  });
  const Vocabulary vocabulary = words.vocabulary(size.value_or(kMostWordsByDefault));
  if (size && vocabulary.size() < *size) {
    log::info("The text yields only {} tokens, so the vocabulary size is lowered from {}",
              vocabulary.size(), *size);
  }
  return Vocabularies(vocabulary);
}

Vocabularies learn_pieces(const VocabularyOptions& options, std::span<ParallelText> corpora) {
  // A unigram model is learned from a suffix array, at some 20 bytes a character.
  PairSample sample(options.learning.type == SegmenterType::kBpe ? 500'000 : 200'000);
  for_each_usable_pair(corpora, "Reading", std::bind_front(&PairSample::offer, &sample));
  const std::vector<std::string> tags = tags_in_text(corpora);
  std::vector<std::string> lines = sample.take_lines();
  for (std::string& line : lines) {
    const std::string_view tag = leading_tag(line);
    if (std::binary_search(tags.begin(), tags.end(), tag)) line = std::string(after_tag(line, tag));
  }
  const int64_t size = options.size.value_or(kPiecesByDefault);
  return Vocabularies(Vocabulary(learn_segmenter(std::move(lines), size, options.learning)));
}

}  // namespace

Vocabularies choose_vocabulary(const VocabularyOptions& options, std::span<ParallelText> corpora) {
  if (options.ready) {
    const Vocabularies ready = load_ready(*options.ready);
    return with_missing_letters(options.is_pre_split ? without_segmenters(ready) : ready, corpora);
  }
  return options.is_pre_split ? count_words(options.size, corpora) : learn_pieces(options, corpora);
}

}  // namespace attend
