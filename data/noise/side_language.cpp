#include "data/noise/side_language.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>
#include <ranges>

namespace attend {
namespace {

constexpr size_t kFewestSentences = 100;
// A side with more foreign sentences is taken to be meant so, as that of a multilingual model is.
constexpr double kMostForeignShare = 0.3;
// Chinese and Japanese share most of their ideographs, so a known one tells little.
constexpr float kWeightOfKnownIdeograph = 0.25;

// Adds up what the words of one sentence say of its language. Evidence is roughly in nats.
class Verdict {
 public:
  struct Clue {
    float evidence;
    bool is_unknown_name;  // which tells nothing
    bool is_quoted;        // the translation has it too, so it may be from any language
    bool is_ideograph;
  };

  void add(const Clue& clue) {
    if (clue.is_unknown_name || clue.is_quoted) return;
    if (clue.evidence < 0) {
      foreign_ -= clue.evidence;
    } else {
      native_ += clue.evidence * (clue.is_ideograph ? kWeightOfKnownIdeograph : 1);
    }
  }

  bool is_foreign() const {
    constexpr float kLeastEvidence = 6;
    return foreign_ >= kLeastEvidence + 2 * native_;
  }

 private:
  float native_ = 0;
  float foreign_ = 0;
};

bool may_be_name(const Word& word, const ScannedSentence& sentence) {
  return word.kind == Word::Kind::kCapitalized && &word != &sentence.words.front();
}

// The sentences of the sample that hold a word.
struct WordCounts {
  uint32_t hash = 0;
  int32_t native = 0;
  int32_t foreign = 0;
  int32_t all = 0;
  int32_t in_both_sides = 0;

  bool is_translated() const { return all >= 2 && 6 * in_both_sides <= all; }
};

// The split of a sample into native and foreign sentences.
class LanguageSplit {
 public:
  explicit LanguageSplit(std::span<const SampledSentence> sample) {
    boost::unordered_flat_map<uint32_t, int32_t> ids;
    std::vector<size_t> last_sentence;  // [words]
    for (const auto& [text, translation] : sample) {
      Sentence& sentence = sentences_.emplace_back();
      for (const Word& word : text->words) {
        if (!word.is_prose()) continue;
        const auto [entry, is_new] = ids.try_emplace(word.hash, counts_.size());
        const int32_t id = entry->second;
        if (is_new) {
          counts_.push_back({word.hash});
          last_sentence.push_back(0);
        }
        if (std::exchange(last_sentence[id], sentences_.size()) == sentences_.size()) continue;
        const bool is_shared = translation->has_word(word.hash);
        sentence.uses.push_back({id, may_be_name(word, *text), is_shared, word.is_ideograph});
        ++counts_[id].all;
        ++counts_[id].native;
        counts_[id].in_both_sides += is_shared ? 1 : 0;
      }
    }
  }

  // Moves to the foreign sentences another language that it finds among the native ones.
  void split_off_a_language() {
    constexpr int kMostRounds = 12;
    call_rarest_foreign();
    for (int round = 0; round < kMostRounds && judge_again() > sentences_.size() / 2000; ++round) {
    }
  }

  double foreign_share() const { return static_cast<double>(foreign_) / sentences_.size(); }
  const std::vector<WordCounts>& counts() const { return counts_; }

  float evidence(int32_t native, int32_t foreign) const {
    constexpr float kMostEvidence = 4;
    constexpr float kOfWordOfBoth = 0.5;
    if (native == 0 && foreign == 0) return evidence_of_unknown_;
    if (foreign > native) {
      return std::max(-kMostEvidence, (native == 0 ? evidence_of_unknown_ : 0) -
                                          std::log((foreign + 0.5F) / (native + 0.5F)));
    }
    // As "de" is in French, if the foreign sentences are Spanish.
    const bool is_of_both = foreign > 2 && 4 * foreign > native * foreign_share();
    return is_of_both ? kOfWordOfBoth : native == 1 ? 1 : 2;
  }

 private:
  struct Use {
    int32_t id;
    bool may_be_name;
    bool is_shared;  // with the other side
    bool is_ideograph;
  };
  struct Sentence {
    std::vector<Use> uses;  // each word once
    bool is_foreign = false;
    bool will_be_foreign = false;  // after this round
  };

  void move(Sentence& sentence, bool is_foreign) {
    if (std::exchange(sentence.is_foreign, is_foreign) == is_foreign) return;
    const int32_t step = is_foreign ? 1 : -1;
    foreign_ += step;
    for (const Use& use : sentence.uses) {
      counts_[use.id].foreign += step;
      counts_[use.id].native -= step;
    }
  }

  void call_rarest_foreign() {
    constexpr double kShare = 0.35;
    std::vector<std::pair<double, Sentence*>> by_commonness;
    for (Sentence& sentence : sentences_) {
      if (sentence.is_foreign || sentence.uses.empty()) continue;
      double sum = 0;
      for (const Use& use : sentence.uses)
        sum += std::log(static_cast<float>(counts_[use.id].native));
      by_commonness.emplace_back(sum / sentence.uses.size(), &sentence);
    }
    std::ranges::sort(by_commonness);
    by_commonness.resize(static_cast<size_t>(kShare * by_commonness.size()));
    for (Sentence* sentence : std::views::values(by_commonness)) move(*sentence, true);
  }

  // An unknown word tells much in captions, and little in a small corpus of a language with many
  // forms. Native sentences have as many unknown words as the sample has words that occur once.
  void weigh_unknown_words() {
    constexpr double kUnknownShareOfForeign = 0.6;
    constexpr double kMostEvidence = 2;
    double uses = 1;
    double single = 1;
    for (const Sentence& sentence : sentences_) {
      for (const Use& use : sentence.uses) {
        if (use.may_be_name || use.is_shared) continue;
        ++uses;
        single += counts_[use.id].all == 1 ? 1 : 0;
      }
    }
    evidence_of_unknown_ =
        -std::clamp(std::log(kUnknownShareOfForeign * uses / single), 0.0, kMostEvidence);
  }

  // Returns how many sentences have moved. A sentence's own words do not count for it.
  size_t judge_again() {
    weigh_unknown_words();
    size_t moved = 0;
    for (Sentence& sentence : sentences_) {
      Verdict verdict;
      const int32_t own = sentence.is_foreign ? 1 : 0;
      for (const Use& use : sentence.uses) {
        const WordCounts& word = counts_[use.id];
        verdict.add({.evidence = evidence(word.native - (1 - own), word.foreign - own),
                     .is_unknown_name = use.may_be_name && word.all == 1,
                     .is_quoted = use.is_shared && !word.is_translated(),
                     .is_ideograph = use.is_ideograph});
      }
      sentence.will_be_foreign = verdict.is_foreign();
    }
    for (Sentence& sentence : sentences_) {
      moved += sentence.will_be_foreign != sentence.is_foreign ? 1 : 0;
      move(sentence, sentence.will_be_foreign);
    }
    return moved;
  }

  std::vector<Sentence> sentences_;
  std::vector<WordCounts> counts_;  // [words]
  int64_t foreign_ = 0;
  float evidence_of_unknown_ = 0;
};

}  // namespace

SideLanguage::SideLanguage(std::span<const SampledSentence> sample) {
  LanguageSplit split(sample);
  if (sample.size() >= kFewestSentences) {
    // Of several equal languages the first split finds only some, so a second looks among the rest.
    split.split_off_a_language();
    split.split_off_a_language();
    is_mixed_ = split.foreign_share() > kMostForeignShare;
    can_judge_ = !is_mixed_;
  }
  evidence_of_unknown_ = split.evidence(0, 0);
  const auto uses = [&](const WordCounts& word) { return is_mixed_ ? word.all : word.native; };
  constexpr double kLeastFrequency = 1e-4;
  double total = 1;
  for (const WordCounts& word : split.counts()) total += uses(word);
  for (const WordCounts& word : split.counts()) {
    // A foreign sentence of the sample is no evidence against itself.
    if (word.all == 1 && word.foreign == 1) continue;
    words_[word.hash] = {split.evidence(word.native, word.foreign), word.is_translated(),
                         word.all == 1};
    const double frequency = uses(word) / total;
    if (frequency >= kLeastFrequency) frequencies_[word.hash] = static_cast<float>(frequency);
  }
}

bool SideLanguage::is_foreign(const ScannedSentence& text, const ScannedSentence& translation,
                              const SideLanguage& other_side) const {
  if (!can_judge_) return false;
  // Nearly all sentences are settled by the words that speak for the language.
  float sum = 0;
  for (const Word& word : text.words) {
    if (!word.is_prose()) continue;
    const auto known = words_.find(word.hash);
    const float evidence = known == words_.end() ? evidence_of_unknown_ : known->second.evidence;
    sum += word.is_ideograph ? std::min(evidence, evidence * kWeightOfKnownIdeograph) : evidence;
  }
  if (sum >= 0) return false;

  // Where both sides have strange words, as in a list of symptoms, it is more likely the subject.
  constexpr float kWeightInStrangeSubject = 0.35;
  const float evidence_of_unknown =
      evidence_of_unknown_ *
      (other_side.has_mostly_rare_words(translation) ? kWeightInStrangeSubject : 1);
  Verdict verdict;
  boost::unordered_flat_set<uint32_t> seen;
  constexpr size_t kMostWords = 200;  // each is looked for among all of the translation's
  for (const Word& word : text.words | std::views::take(kMostWords)) {
    if (!word.is_prose() || !seen.insert(word.hash).second) continue;
    const auto known = words_.find(word.hash);
    const bool is_unknown = known == words_.end();
    verdict.add({.evidence = is_unknown ? evidence_of_unknown : known->second.evidence,
                 .is_unknown_name = is_unknown && may_be_name(word, text),
                 .is_quoted = !translates(word) && translation.has_word(word.hash),
                 .is_ideograph = word.is_ideograph});
  }
  return verdict.is_foreign();
}

bool SideLanguage::has_mostly_rare_words(const ScannedSentence& text) const {
  int64_t lead_of_rare = 0;
  for (const Word& word : text.words) {
    if (!word.is_prose()) continue;
    const auto known = words_.find(word.hash);
    lead_of_rare += known == words_.end() || known->second.is_rare ? 1 : -1;
  }
  return lead_of_rare >= 0;
}

bool SideLanguage::translates(const Word& word) const {
  const auto known = words_.find(word.hash);
  return word.is_prose() && known != words_.end() && known->second.is_translated;
}

double SideLanguage::overlap_with(const SideLanguage& other) const {
  double overlap = 0;
  for (const auto& [hash, frequency] : frequencies_) {
    const auto theirs = other.frequencies_.find(hash);
    if (theirs != other.frequencies_.end()) overlap += std::min(frequency, theirs->second);
  }
  return overlap;
}

}  // namespace attend
