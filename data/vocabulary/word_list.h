#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "data/text/sentence_reader.h"
#include "data/vocabulary/vocabulary.h"

// Vocabularies for text that is already tokenized or split by BPE. Id 0 is </s> and 1 is <unk>.
namespace attend {

// Reads a fairseq dictionary, whose lines are "token count", or a list with one token on each line.
Vocabulary read_dictionary(SentenceReader reader);

class WordCounter {
 public:
  void add(std::string_view line);
  // The most frequent words, so many that the vocabulary has at most `size` entries.
  Vocabulary vocabulary(int64_t size) const;

 private:
  std::unordered_map<std::string, int64_t> counts_;
};

// Whether the vocabulary's pieces can spell a new word, as whole words cannot.
bool is_of_subwords(const Vocabulary& vocabulary);

// Undoes subword-nmt's "un@@ seen" or SentencePiece's "▁un seen".
std::string join_subwords(std::string_view text);

// Returns join_subwords(text) if `vocabulary` is for pre-split text, and otherwise `text`
// unchanged.
std::string in_whole_words(std::string text, const Vocabulary& vocabulary);

}  // namespace attend
