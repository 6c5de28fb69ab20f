#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

// Corpus BLEU (Papineni et al. 2002) with the defaults of sacreBLEU (Post 2018): mixed case, 13a
// tokens, exponential smoothing.
namespace attend {

inline constexpr int kBleuOrder = 4;

enum class BleuTokens {
  k13a,
  kZh,
  kChar,
  kIntl,
  kNone,  // the text is tokenized already
  // 13a, and then a token for each hyphen inside a word. Close to how the paper scored German.
  kHyphenSplit,
};

// By sacreBLEU's names for them.
const std::map<std::string, BleuTokens>& bleu_tokenizers();
const std::string& name_of(BleuTokens tokens);

struct BleuOptions {
  bool lowercase = false;
  BleuTokens tokens = BleuTokens::k13a;
};

// The counts of a corpus are the sum of its sentences', so ranks can add theirs up as integers.
struct BleuCounts {
  std::array<int64_t, kBleuOrder> matches{};  // the clipped matches of 1-grams, 2-grams, ...
  std::array<int64_t, kBleuOrder> totals{};   // the hypothesis's n-grams of each order
  int64_t hypothesis_length = 0;              // in tokens
  int64_t reference_length = 0;  // of the reference that is closest to the hypothesis in length

  BleuCounts& operator+=(const BleuCounts& other);
};

// One sentence, as plain text. An empty reference counts as one of length 0.
BleuCounts count_bleu(std::string_view hypothesis, std::span<const std::string> references,
                      BleuOptions options = {});

// From 0 to 100.
double bleu_score(const BleuCounts& counts);

// The factors of the score. The precisions are smoothed, and in percent.
std::array<double, kBleuOrder> ngram_precisions(const BleuCounts& counts);
double brevity_penalty(const BleuCounts& counts);

}  // namespace attend
