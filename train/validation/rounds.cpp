#include "train/validation/rounds.h"

#include "core/base/utf8.h"
#include "data/vocabulary/word_list.h"
#include "score/diagnosis.h"

namespace attend {

static std::string in_scored_form(const std::string& text, const Vocabulary& target) {
  return composed(in_whole_words(text, target));
}

int64_t pairs_a_round(const World& world, at::Device device) {
  return (device.is_cpu() ? 128 : 1024) * int64_t{world.size()};
}

bool for_each_round(const World& world, const ValidationSet& set, const Vocabulary& target,
                    const RoundOptions& options,
                    const std::function<void(const ValidationShare&)>& work) {
  const int64_t count = std::min(set.pairs.pairs(), options.most_pairs);
  for (int64_t first = 0; first < count; first += options.pairs_a_round) {
    if (options.is_stopping()) return false;
    ValidationShare share;
    const int64_t end = std::min(first + options.pairs_a_round, count);
    for (int64_t place = first + world.rank(); place < end; place += world.size()) {
      const int64_t pair = place * set.pairs.pairs() / count;
      share.sources.push_back(set.pairs.sentence(pair, Side::kSource));
      share.targets.push_back(set.pairs.sentence(pair, Side::kTarget));
      share.languages.push_back(target.language_of(share.targets.back()));
      const std::string& line = set.references[pair];
      const std::string_view tag = share.languages.back().empty() ? "" : first_word(line);
      share.references.push_back(in_scored_form(std::string(after_tag(line, tag)), target));
    }
    work(share);
  }
  return true;
}

std::string scored_text(const Hypothesis& translation, const Vocabulary& target) {
  return in_scored_form(target.decode(translation.tokens), target);
}

BleuTokens tokenizer_for(const ValidationSet& set, TokenizerChoice choice) {
  switch (choice) {
    case TokenizerChoice::k13a:
      return BleuTokens::k13a;
    case TokenizerChoice::kZh:
      return BleuTokens::kZh;
    case TokenizerChoice::kChar:
      return BleuTokens::kChar;
    case TokenizerChoice::kIntl:
      return BleuTokens::kIntl;
    case TokenizerChoice::kAuto:
      break;
  }
  return fitting_tokenizer(set.references);
}

}  // namespace attend
