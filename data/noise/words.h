#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// A sentence as its words, in any script, and without regard to case, punctuation or spacing.
namespace attend {

// A run of letters and digits. In a script without spaces, such as Chinese or Thai, it is one
// character.
struct Word {
  enum class Kind : uint8_t {
    kPlain,        // begins in lower case, or is of a script without case
    kCapitalized,  // begins with a capital, and so may be a name
    kNumber,       // holds a digit
    kCode,         // is part of an address, a path, a tag or a format string
  };

  uint32_t hash;  // of the word in lower case
  uint32_t stem;  // the hash of its first letters, which most forms of a word share
  Kind kind;
  bool is_ideograph = false;

  bool is_prose() const { return kind == Kind::kPlain || kind == Kind::kCapitalized; }
};

// To save allocations, one object can scan many sentences in turn.
struct ScannedSentence {
  void scan(std::string_view text);
  bool has_word(uint32_t word_hash) const;

  std::vector<Word> words;
  // Equal for sentences that differ only in case, punctuation and spacing, and so for a sentence
  // and its tokenized form: "Don't go!" and "don &apos;t go".
  uint64_t hash = 0;
  // A character that stands for a syllable counts as two letters, and an ideograph as three.
  int32_t letters = 0;
  int32_t digits = 0;
  int32_t symbols = 0;            // all other visible characters, punctuation too
  bool has_closing_mark = false;  // such as . ? or 。 after the last word
};

// ScannedSentence::hash.
uint64_t folded_hash(std::string_view sentence);

}  // namespace attend
