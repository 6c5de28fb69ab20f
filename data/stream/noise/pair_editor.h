#pragma once

#include "data/dataset.h"
#include "data/stream/transform.h"
#include "data/vocabulary/encoder.h"
#include "data/vocabulary/hints.h"
#include "data/vocabulary/token_texts.h"

namespace attend {

struct TextEdit {
  Range bytes;       // of the old text; an empty range inserts
  std::string text;  // what takes their place
};

// Returns `text` with the `edits`, which must not overlap.
std::string edited(std::string_view text, std::vector<TextEdit> edits);

// A pair as text, with some phrases of it that translate each other.
struct AnchoredPair {
  BothSides<std::string> text;
  std::vector<BothSides<Range>> phrases;  // bytes; they do not overlap, and are in random order
};

// Lets noise work on the text of an example, which holds only tokens. For one thread at a time.
class PairEditor {
 public:
  static bool suits(const Vocabularies& vocabularies) {
    return !vocabularies.source().is_pre_split() && !vocabularies.target().is_pre_split();
  }

  PairEditor(const Dataset& data, DataConfig config);

  bool has_unknown_token(const Example& example) const;
  // Without the tag or language token that the side may begin with.
  std::string text_of(const Example& example, Side side) const;
  // Encodes `text` anew, after any such tag. `hints` are only for a source.
  void rewrite(Example& example, Side side, std::string_view text,
               std::span<const Hint> hints = {});
  int64_t tokens_in(std::string_view text, Side side);

  // Finds up to `count` phrases of one to three words, of whose translations the aligner is sure.
  // Each begins and ends with a word of four letters or more, since shorter ones are mostly
  // grammar.
  AnchoredPair anchor(const Example& example, int64_t count, Random& random) const;
  // A word of some other pair's target, mostly a long one. May be empty.
  std::string any_target_word(Random& random) const;

 private:
  const Dataset& data_;
  DataConfig config_;
  BothSides<TokenTexts> texts_;
  std::optional<HintMarks> hint_marks_;
  Encoder encoder_;  // its cache changes no result
};

}  // namespace attend
