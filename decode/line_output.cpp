#include "decode/line_output.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "data/glossary.h"
#include "data/text/characters.h"
#include "data/vocabulary/word_list.h"

namespace attend {
namespace {

using Outputs = std::vector<LineOutput>;

struct Joiner {
  const Vocabulary& vocabulary;
  const TextOptions& options;

  void append(const LineOutput& part, LineOutput& whole) const {
    whole.text.append(gap_after(whole.text, vocabulary, options)).append(part.text);
    whole.choices.push_back(part.choices.front());
    whole.is_cut |= part.is_cut;
    whole.lacks_term |= part.lacks_term;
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

std::string text_of(std::span<const TokenId> tokens, const Vocabulary& vocabulary,
                    const TextOptions& options) {
  const std::string text = vocabulary.decode(tokens);
  return options.joins_subwords ? join_subwords(text) : text;
}

// Pre-split tokens stay apart in any script.
std::string_view gap_after(std::string_view text, const Vocabulary& vocabulary,
                           const TextOptions& options) {
  const bool is_split = vocabulary.is_pre_split() && !options.joins_subwords;
  return !text.empty() && (is_split || takes_space_after(text)) ? " " : "";
}

std::vector<LineOutput> join_segments(std::span<const LinePart> parts,
                                      std::span<const SegmentResult> segments,
                                      const Vocabulary& vocabulary, const TextOptions& options) {
  const Joiner joiner{vocabulary, options};
  Outputs outputs(1);
  for (auto segment = segments.begin(); const LinePart& part : parts) {
    Outputs of_part;
    if (part.copied) {
      of_part.push_back(
          {.text = options.joins_subwords ? join_subwords(*part.copied) : *part.copied,
           .choices = {0}});
    } else {
      for (int32_t choice = 0; const Hypothesis& one : segment->hypotheses) {
        std::string text = text_of(one.tokens, vocabulary, options);
        const bool lacks_term = use_of_terms(part.terms, text).in_any_form < std::ssize(part.terms);
        of_part.push_back(
            {std::move(text), one.score, one.log_probability, one.is_cut, lacks_term, {choice++}});
      }
    }
    joiner.extend(outputs, of_part);
    ++segment;
  }
  return outputs;
}

std::string plain_row(const LineOutput& output) {
  return (output.links ? output.text + '\t' + *output.links : output.text) + '\n';
}

std::string list_row(int64_t line, const LineOutput& output) {
  return fmt::format("{}\t{:.4f}\t{:.4f}\t{}", line, output.score, output.log_probability,
                     plain_row(output));
}

}  // namespace attend
