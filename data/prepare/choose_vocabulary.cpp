#include "data/prepare/choose_vocabulary.h"

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "data/text/utf8.h"
#include "data/vocabulary/learn_bpe.h"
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

void for_each_usable_pair(std::span<ParallelText> corpora, const fs::path& scratch,
                          const std::function<void(std::string_view, std::string_view)>& take) {
  for (size_t i = 0; i < corpora.size(); ++i) {
    corpora[i].keep_for_second_reading(scratch / fmt::format("piped-{}", i));
    corpora[i].read("Reading " + corpora[i].files().source, [&](const TextChunk& chunk) {
      for (const TextChunk::Pair& pair : chunk.pairs) {
        const std::string_view source = chunk.sentence(pair, Side::kSource);
        const std::string_view target = chunk.sentence(pair, Side::kTarget);
        if (!is_blank(source) && !is_blank(target)) take(source, target);
      }
    });
  }
}

}  // namespace

Vocabulary choose_vocabulary(const VocabularyOptions& options, std::span<ParallelText> corpora,
                             const fs::path& scratch) {
  if (options.ready) {
    const Vocabulary ready = load_ready(*options.ready);
    return options.is_pre_split ? ready.without_segmenters() : ready;
  }
  if (options.is_pre_split) {
    WordCounter words;
    for_each_usable_pair(corpora, scratch, [&](std::string_view source, std::string_view target) {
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
  PairSample sample(options.sample_pairs);
  for_each_usable_pair(corpora, scratch, std::bind_front(&PairSample::offer, &sample));
  return Vocabulary(learn_bpe(sample.take_lines(), options.size.value_or(kPiecesByDefault)));
}

}  // namespace attend
