#pragma once

#include "core/base/random.h"
#include "data/vocabulary/pair_table.h"
#include "data/vocabulary/vocabulary.h"

namespace attend {

// Splits a sentence of tokens anew, at random, into other pieces that spell the same text. It draws
// from the same distributions as SentencePiece's own sampling, which has one seed for a whole
// process and so could not give the same run on any number of ranks.
//
// A BPE model gets BPE-dropout (Provilkov et al. 2020): each merge is left out with the probability
// `dropout`.
//
// A unigram model gets subword regularization (Kudo 2018): a split's probability is proportional to
// its likelihood to the power α = 0.02 / dropout, at which sentences grow about as much as in BPE.
//
// Tags, bytes, <unk>, and added or user-defined tokens stay as they are.
class SubwordSampler {
 public:
  // The vocabulary must have a segmenter of one of those two types, and `dropout` be above 0.
  SubwordSampler(const Vocabulary& vocabulary, double dropout);

  TokenIds resplit(std::span<const TokenId> tokens, Random& random) const;

 private:
  // All splits of one word under a unigram model. An edge is a piece. The edges that begin at one
  // character stand together, and the last of them has the cumulative probability 1.
  struct Lattice {
    static constexpr int32_t kEnd = -1;
    struct Edge {
      TokenId symbol;
      int32_t next_edge;  // the first of those that begin where this one ends, or kEnd
      double cumulative_probability;
    };

    std::vector<Edge> edges;
    int32_t first_edge = kEnd;  // of the word's first character; kEnd keeps the stored split
  };
  // A string that can occur while a word is split. Symbols below vocabulary_size_ are the
  // vocabulary's tokens, with their ids. Later symbols are the segmenter's pieces that the table
  // lacks, and for unigram the prefixes of pieces that are no piece themselves.
  struct Symbol {
    std::vector<TokenId> characters;  // as symbols; empty for a token that is never split anew
    // For BPE, the score by which merges are ranked. For unigram, the likelihood to the power α, or
    // 0 for a symbol that is no piece.
    double weight = 0;
    Lattice lattice;  // for unigram: that of the word which is this token alone
  };
  struct Workspace;

  void spell(std::span<const TokenId> word, TokenIds& characters) const;
  bool may_join(TokenId left, TokenId right) const;
  void merge_with_dropout(std::span<const TokenId> word, Workspace& work, Random& random) const;
  const Lattice& build_lattice(std::span<const TokenId> word, Workspace& work) const;
  static void draw(const Lattice& lattice, TokenIds& split, Random& random);
  int64_t merges_until_next_drop(Random& random) const;

  int64_t vocabulary_size_;
  bool is_bpe_;
  double log_keep_;  // log(1 - dropout)
  std::vector<Symbol> symbols_;
  // Maps two symbols to the symbol that they spell together. For unigram the second is a character.
  PairTable joined_;
  // The set of pairs of characters that stand side by side in some piece.
  PairTable neighbours_;
};

}  // namespace attend
