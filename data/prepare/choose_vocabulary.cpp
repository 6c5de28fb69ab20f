#include "data/prepare/choose_vocabulary.h"

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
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

Vocabulary load_ready(const fs::path& path) {
  constexpr size_t kMostModelBytes = 256 << 20;
  if (fs::is_directory(path)) return Vocabulary::load(path);
  ByteStreamPtr stream = open_file(path);
  if (!is_sentencepiece_model(path, *stream)) {
    return read_dictionary(SentenceReader(std::move(stream)));
  }
  return Vocabulary(Segmenter(stream->read_all(kMostModelBytes), path));
}

}  // namespace

Vocabulary choose_vocabulary(const VocabularyOptions& options, std::span<ParallelText> corpora) {
  if (options.ready) {
    const Vocabulary ready = load_ready(*options.ready);
    return options.is_pre_split ? ready.without_segmenters() : ready;
  }
  if (options.is_pre_split) {
    WordCounter words;
    for_each_usable_pair(corpora, "Reading", [&](std::string_view source, std::string_view target) {
      words.add(source);
      words.add(target);
    });
    Vocabulary vocabulary = words.vocabulary(options.size.value_or(kMostWordsByDefault));
    if (options.size && vocabulary.size() < *options.size) {
      log::info("The text yields only {} tokens, so the vocabulary size is lowered from {}",
                vocabulary.size(), *options.size);
    }
    return vocabulary;
  }
  // A unigram model is learned from a suffix array, at some 20 bytes a character.
  PairSample sample(options.learning.type == SegmenterType::kBpe ? 500'000 : 200'000);
  for_each_usable_pair(corpora, "Reading", std::bind_front(&PairSample::offer, &sample));
  return Vocabulary(learn_segmenter(sample.take_lines(), options.size.value_or(kPiecesByDefault),
                                    options.learning));
}

}  // namespace attend
