#include "data/align/quick_aligner.h"

#include "core/base/random.h"
#include "data/vocabulary/token_texts.h"

namespace attend {

WordAligner learn_quick_aligner(const Corpus& corpus, const Vocabularies& vocabularies) {
  int64_t tokens = std::clamp<int64_t>(corpus.tokens(Side::kSource) / 50, 100'000, 500'000);
  const BothSides<TokenTexts> texts = token_texts_of(vocabularies);
  const Permutation order(corpus.pairs(), derive_key("aligner's sample", {}));
  std::vector<KeyedPair> pairs;
  for (int64_t i = 0; i < corpus.pairs() && tokens > 0; ++i) {
    const auto text_of = [&](Side side) {
      return texts[side].spell(corpus.sentence(order[i], side)).text;
    };
    pairs.push_back(keys_of(parts_of_pair({text_of(Side::kSource), text_of(Side::kTarget)})));
    tokens -= corpus.length(order[i], Side::kSource);
  }
  return {pairs, {.full_rounds = 1, .threads = 1}};
}

}  // namespace attend
