#include "decode/filter/lesson.h"

#include <algorithm>

#include "core/source_tags.h"

namespace attend {
namespace {

// The pair that lends its target to pairs[index]. A sentence aligner mostly errs by taking the next
// sentence, which is on the same subject, or one of the right length.
SentencePair choose_stranger(const CorpusSurvey& survey, std::span<const int64_t> pairs,
                             size_t index, Random& random) {
  constexpr int kCandidates = 8;
  if (random.below(2) == 0) return survey.pair(pairs[(index + 1) % pairs.size()]);
  const auto misfit = [&](size_t candidate) {
    if (candidate == index) return INT64_MAX;
    return std::abs(std::ssize(survey.pair(pairs[candidate]).target) -
                    std::ssize(survey.pair(pairs[index]).target));
  };
  size_t best = index;
  for (int i = 0; i < kCandidates; ++i)
    best = std::ranges::min(best, random.below(pairs.size()), {}, misfit);
  return survey.pair(pairs[best]);
}

}  // namespace

Lesson make_lesson(const CorpusSurvey& survey, const PairJudge& judge) {
  // A Transformer is far slower than the lexicon.
  const size_t most_of_half = judge.models().empty() ? 10'000 : 2'000;
  constexpr size_t kMostFaultsOfPair = 5;
  constexpr std::array kFaults{Fault::kMisaligned, Fault::kSourceCutShort, Fault::kPartlyMisaligned,
                               Fault::kTargetCutShort, Fault::kHalfTranslated};
  Lesson lesson;
  struct Place {
    int half;
    size_t index;  // in that half
  };
  std::vector<Place> places;  // [real pairs]
  for (const int half : {0, 1}) {
    const std::vector<int64_t>& pairs = judge.halves()[half];
    const size_t count = std::min(most_of_half, pairs.size());
    for (size_t i = 0; i < count; ++i) {
      places.push_back({half, i * pairs.size() / count});
      lesson.origins.push_back({lesson.questions.size()});
      lesson.questions.push_back({survey.pair(pairs[places.back().index]), half});
    }
  }
  lesson.real_pairs = places.size();

  Random random(derive_key("planted faults", {}));
  for (size_t i = 0; i < std::min(2 * most_of_half, kMostFaultsOfPair * places.size()); ++i) {
    const size_t example = random.below(places.size());
    const auto [half, index] = places[example];
    const SentencePair pair = lesson.questions[example].pair;
    const Fault fault = kFaults[i % kFaults.size()];
    const std::string_view tag = judge.rules().tag_of(pair.source);
    if (fault == Fault::kHalfTranslated && judge.rules().of_tag(tag).is_monolingual()) continue;
    const SentencePair stranger = choose_stranger(survey, judge.halves()[half], index, random);
    std::optional<TextPair> faulty =
        with_fault(fault, {after_tag(pair.source, tag), pair.target}, stranger, random);
    if (!faulty) continue;
    faulty->source = tagged(tag, faulty->source);  // which a model may need
    const TextPair& text = lesson.faulty_text.emplace_back(std::move(*faulty));
    lesson.questions.push_back({{text.source, text.target}, half});
    lesson.origins.push_back({example, fault});
  }
  return lesson;
}

}  // namespace attend
