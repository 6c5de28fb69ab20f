#include "data/prepare/held_out.h"

#include <map>
#include <unordered_set>

#include "core/base/errors.h"
#include "core/base/random.h"
#include "data/prepare/cleaner.h"
#include "data/text/characters.h"

namespace attend {
namespace {

uint64_t hash_of_pair(std::string_view source, std::string_view target) {
  return mix64(hash_of_words(source)) ^ hash_of_words(target);
}

// The set is never cleaned, and the vocabulary that cleaning counts in is yet to be learned.
bool suits_evaluation(std::string_view source, std::string_view target) {
  constexpr size_t kMostBytes = 2000;
  constexpr size_t kMostRatio = 9;
  const auto [shorter, longer] = std::minmax({source.size(), target.size()});
  return longer <= std::min(kMostBytes, kMostRatio * shorter) && has_visible_text(source) &&
         has_visible_text(target);
}

}  // namespace

HeldOutPairs hold_out(std::span<ParallelText> corpora, int64_t validation_pairs,
                      int64_t test_pairs) {
  const int64_t wanted = validation_pairs + test_pairs;
  if (wanted == 0) return {};
  std::map<uint64_t, TaggedPair> lowest;  // one more than is wanted, to know that some are left
  const auto offer = [&](const ParallelText& corpus, std::string_view source,
                         std::string_view target) {
    const uint64_t rank = hash_of_words(source);
    if (std::ssize(lowest) > wanted && rank > lowest.rbegin()->first) return;
    if (!suits_evaluation(source, target) || corpus.drops_as_noise({source, target})) return;
    TaggedPair pair{{std::string(source), std::string(target)}, corpus.labels().tag};
    const auto [place, is_new] = lowest.try_emplace(rank, pair);
    if (!is_new && hash_of_words(target) < hash_of_words(place->second.text.target)) {
      place->second = std::move(pair);
    }
    if (std::ssize(lowest) > wanted + 1) lowest.erase(std::prev(lowest.end()));
  };
  for (ParallelText& corpus : corpora) {
    corpus.survey();
    for_each_usable_pair({&corpus, 1}, "Splitting", std::bind_front(offer, std::cref(corpus)));
  }
  if (std::ssize(lowest) <= wanted) {
    throw InputError(
        "--split-valid and --split-test ask for {} pairs, but the text has only {} different "
        "sources with a translation: ask for fewer, so that some are left to train on",
        wanted, lowest.size());
  }
  lowest.erase(std::prev(lowest.end()));

  HeldOutPairs held;
  const auto hashes = std::make_shared<std::unordered_set<uint64_t>>();
  for (auto& [rank, pair] : lowest) {
    hashes->insert(hash_of_pair(pair.text.source, pair.text.target));
    (std::ssize(held.validation) < validation_pairs ? held.validation : held.test)
        .push_back(std::move(pair));
  }
  for (ParallelText& corpus : corpora) {
    corpus.hold_out([hashes](std::string_view source, std::string_view target) {
      return hashes->contains(hash_of_pair(source, target));
    });
  }
  return held;
}

}  // namespace attend
