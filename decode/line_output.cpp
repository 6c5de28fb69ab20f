#include "decode/line_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "data/text/characters.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

using Outputs = std::vector<LineOutput>;

struct Joiner {
  const Vocabulary& vocabulary;
  const TextOptions& options;

  LineOutput output_of(std::string text, const Hypothesis& scores = {}) const {
    return {options.joins_subwords ? join_subwords(text) : std::move(text), scores.score,
            scores.log_probability, scores.is_cut};
  }

  void append(const LineOutput& part, LineOutput& whole) const {
    if (vocabulary.is_pre_split() && !options.joins_subwords && !whole.text.empty()) {
      whole.text += ' ' + part.text;  // its tokens stay apart in any script
    } else {
      append_sentence(part.text, whole.text);
    }
    whole.is_cut |= part.is_cut;
    whole.score += part.score;
    whole.log_probability += part.log_probability;
  }

  // Both lists are best first, so i·j - 1 others beat the pair of the i-th and the j-th.
  Outputs best_combinations(const Outputs& heads, const Outputs& tails) const {
    const size_t count = std::max(heads.size(), tails.size());
    Outputs joined;
    for (size_t i = 1; i <= heads.size(); ++i) {
      for (size_t j = 1; j <= tails.size() && i * j <= count; ++j) {
        append(tails[j - 1], joined.emplace_back(heads[i - 1]));
      }
    }
    std::ranges::stable_sort(joined, std::greater(), &LineOutput::score);
    Outputs best;
    for (std::unordered_set<std::string> texts; LineOutput& output : joined) {
      if (best.size() < count && texts.insert(output.text).second)
        best.push_back(std::move(output));
    }
    return best;
  }

  void extend(Outputs& heads, const Outputs& tails) const {
    if (tails.size() > 1 && !options.sampling) {
      heads = best_combinations(heads, tails);
      return;
    }
    if (heads.size() < tails.size()) heads = Outputs(tails.size(), heads.front());
    for (size_t n = 0; n < heads.size(); ++n)
      append(tails[std::min(n, tails.size() - 1)], heads[n]);
  }
};

}  // namespace

std::vector<LineOutput> join_segments(const LineParts& parts, std::span<const Hypotheses> segments,
                                      const Vocabulary& vocabulary, const TextOptions& options) {
  const Joiner joiner{vocabulary, options};
  Outputs outputs(1);
  for (auto segment = segments.begin(); const std::optional<std::string>& kept : parts) {
    Outputs of_part;
    if (kept) {
      of_part.push_back(joiner.output_of(*kept));
    } else {
      for (const Hypothesis& one : *segment++)
        of_part.push_back(joiner.output_of(vocabulary.decode(one.tokens), one));
    }
    joiner.extend(outputs, of_part);
  }
  return outputs;
}

std::string list_row(int64_t line, const LineOutput& output) {
  return fmt::format("{}\t{:.4f}\t{:.4f}\t{}\n", line, output.score, output.log_probability,
                     output.text);
}

}  // namespace attend
