#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/decoding_options.h"
#include "data/text/sentence_reader.h"
#include "data/text/sentence_splitter.h"
#include "data/vocabulary/vocabulary.h"
#include "decode/tagger.h"
#include "decode/window.h"

namespace attend {

// Cuts lines into segments of at most `longest` tokens, and warns of whatever may lose text.
class SegmentReader {
 public:
  SegmentReader(SentenceReader& input, const Vocabulary& vocabulary, int64_t longest,
                const SplittingOptions& options, Tagger tagger);

  // A few thousand lines. Unless it `waits`, only what has come if more would have to be waited
  // for.
  Window next(const InputPosition& begin, bool waits);

 private:
  std::vector<Sentence> encode_sentences(std::string_view line);
  void add_segments(Sentence tokens, std::vector<Sentence>& segments) const;
  void watch_for_paragraphs(std::string_view line);
  void warn_of_paragraphs();

  SentenceReader& input_;
  const Vocabulary& vocabulary_;
  int64_t longest_;
  bool splits_sentences_;
  SentenceSplitter splitter_;
  Tagger tagger_;

  // Lines with several sentences, which are translated whole.
  struct Paragraphs {
    int64_t count = 0;
    int64_t first_line = 0;
    size_t most_sentences = 0;
    bool are_warned_of = false;
  };
  Paragraphs paragraphs_;
};

}  // namespace attend
