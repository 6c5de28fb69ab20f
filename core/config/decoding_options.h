#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/base/guard.h"
#include "core/target_lengths.h"

// How decode/ translates. The command line fills these in before LibTorch is loaded.
namespace attend {

struct OutputBans {
  int64_t repeated_ngram = 0;  // no run of so many tokens comes twice; 0 allows any
  bool unknown = false;        // <unk>
};

enum class LengthPenalty {
  kPaper,  // ((5 + length) / 6)^alpha
  kPower,  // length^alpha, as in fairseq, Marian and transformers
};

struct SearchOptions {
  int64_t beam = 4;
  int64_t n_best = 1;  // hypotheses to return, at most the beam
  LengthPenalty penalty = LengthPenalty::kPaper;
  double alpha = 0.6;
  TargetLengths lengths;
  int64_t extra_length = kExtraTokens;
  OutputBans bans;

  int64_t length_limit(int64_t source_length) const;  // both without </s>
  double length_penalty(int64_t length) const;        // which counts </s>
};

struct SamplingOptions {
  uint64_t seed = 1;
  double temperature = 1;
  int64_t top_k = 0;  // draw only among so many likeliest tokens; 0 is all
};

inline constexpr int64_t kLongestSegment = 1024;  // tokens; search takes time quadratic in this
inline constexpr int64_t kMostTokensOfSentence = 8 * kLongestSegment;

struct SplittingOptions {
  std::optional<bool> splits_sentences;  // by default, unless the model takes paragraphs
  bool translates_letterless = false;    // by default, only if the model was trained on such text
  std::string language;                  // of the source; may be empty
};

struct TextOptions {
  bool joins_subwords = false;  // undoes the BPE of a model that was trained on pre-split text
  bool n_best_rows = false;     // a row for each hypothesis: line, score, log-probability, text
  std::optional<SamplingOptions> sampling;
  SplittingOptions splitting;
};

// All that a TextTranslator is told.
struct TranslationOptions {
  std::string tag;     // put before each line that has none
  std::string prefix;  // with which each translation must begin
  SearchOptions search;
  std::optional<double> length_ratio;  // in the place of the models' own TargetLengths
  TextOptions text;
  int64_t batch_tokens = 0;  // source tokens times the beam, at once; 0 suits the device
  Guard guard;               // against a missing or unknown tag, and text that is not split
};

}  // namespace attend
