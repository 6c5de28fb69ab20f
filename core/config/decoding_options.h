#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/guard.h"
#include "core/target_lengths.h"

// How decode/ translates. The command line fills these in before LibTorch is loaded.
namespace attend {

// What search and sampling may not output.
struct OutputBans {
  int64_t repeated_ngram = 0;  // no n-gram of this size may occur twice; 0 allows any
  bool unknown = false;        // <unk> is banned
};

enum class LengthPenalty {
  kPaper,  // ((5 + length) / 6)^alpha
  kPower,  // length^alpha, as in fairseq, Marian and transformers
};

struct SearchOptions {
  int64_t beam = 4;
  int64_t n_best = 1;  // the size of the n-best list, at most the beam
  LengthPenalty penalty = LengthPenalty::kPaper;
  double alpha = 0.6;
  // For tuning. If not empty, the result is no n-best list: it has, for each of these in the place
  // of `alpha`, the hypothesis that a search of its own would find.
  std::vector<double> trial_alphas;
  TargetLengths lengths;  // see length_limit()
  int64_t extra_length = kExtraTokens;
  OutputBans bans;

  // The most tokens of a translation: lengths.for_source(source_length) + extra_length. With the
  // defaults, a source of 20 tokens allows 70. Neither length counts </s>.
  int64_t length_limit(int64_t source_length) const;
  // What a hypothesis's log-probability is divided by. `length` counts </s>.
  double length_penalty(int64_t length) const;
};

struct SamplingOptions {
  uint64_t seed = 1;
  double temperature = 1;
  int64_t top_k = 0;  // draw only among so many likeliest tokens; 0 is all
};

// The most source tokens that are translated as one segment. Search takes time quadratic in this.
inline constexpr int64_t kLongestSegment = 1024;
inline constexpr int64_t kMostTokensOfSentence = 8 * kLongestSegment;

// How a line of input is cut into the segments that the model translates.
struct SplittingOptions {
  // Whether each sentence of a line is translated by itself. By default yes, unless the model was
  // trained on paragraphs.
  std::optional<bool> splits_sentences;
  // Whether text without letters, such as "12:30", is translated and not copied. Even if this is
  // false it is translated by a model that was often trained on such text.
  bool translates_letterless = false;
  std::string language;  // of the source, such as "de", for its abbreviations; may be empty
};

struct TextOptions {
  bool joins_subwords = false;     // undoes the BPE of a model that was trained on pre-split text
  bool n_best_rows = false;        // a row for each hypothesis: line, score, log-probability, text
  bool prints_alignments = false;  // a further column, with the links between words
  // Whether tags, format strings, addresses and emoji are kept from the model and put back, and
  // a sentence in capitals or in title case is given to it in ordinary case.
  bool protects = true;
  std::optional<SamplingOptions> sampling;
  SplittingOptions splitting;
};

// All that a TextTranslator is told.
struct TranslationOptions {
  std::string tag;     // such as ">>fr<<", put before each line that has no tag
  std::string prefix;  // text with which each translation must begin
  SearchOptions search;
  bool takes_tuned_alpha =
      true;  // the models' own length penalty, if any, replaces that of `search`
  std::optional<double> length_ratio;  // if set, replaces the models' own TargetLengths
  bool uses_shortlist = true;          // in the search of a single model that has one
  TextOptions text;
  int64_t batch_tokens = 0;  // a batch's source tokens times the beam; 0 suits the device
  Guard guard;               // against a missing or unknown tag, and text that is not split
};

}  // namespace attend
