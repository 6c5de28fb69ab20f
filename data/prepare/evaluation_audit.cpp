#include "data/prepare/evaluation_audit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/log.h"
#include "data/prepare/audit.h"

namespace attend {

EvaluationAudit::EvaluationAudit(std::span<const EvaluationText> sets,
                                 const Vocabularies& vocabularies)
    : sets_(sets), vocabularies_(vocabularies) {
  for (const Side side : kSides) {
    token_counts_[side].resize(vocabularies[side].size());
    for (const EvaluationText& set : sets) {
      for (const BothSides<uint64_t>& hash : set.hashes())
        is_in_training_[side][hash[side]] = false;
    }
  }
}

void EvaluationAudit::add(const EncodedPair& training_pair) {
  if (sets_.empty()) return;
  for (const Side side : kSides) {
    for (const TokenId id : training_pair.ids[side]) ++token_counts_[side][id];
    const auto found = is_in_training_[side].find(training_pair.hash[side]);
    if (found != is_in_training_[side].end()) found->second = true;
  }
}

void EvaluationAudit::report(Guard guard) const {
  for (const EvaluationText& set : sets_) {
    log_overlap(set);
    int64_t copies = 0;
    for (size_t pair = 0; pair < set.ids().size(); ++pair)
      copies += is_exact_copy(set.text(pair, vocabularies_)) ? 1 : 0;
    check_sides_differ(copies, std::ssize(set.ids()), set.origin(), guard);
    if (!(vocabularies_.are_separate() ? fits_other_vocabularies(set) : seems_swapped(set)))
      continue;
    guard.refuse(
        "the sides of the {} set seem swapped: in {}, the sources read like the training targets, "
        "and the targets like the sources. Give them in the order of --train",
        set.noun(), set.origin());
  }
}

// By the odds that each token is from one side of the training text and not from the other. Two
// languages are some nats a token apart, and a corpus that holds both directions is near 0.
bool EvaluationAudit::seems_swapped(const EvaluationText& set) const {
  constexpr double kLeastNatsAToken = 0.3;
  const auto& [of_source, of_target] = token_counts_;
  const double sources_a_target = std::reduce(of_source.begin(), of_source.end(), 0.0) /
                                  std::reduce(of_target.begin(), of_target.end(), 0.0);
  const auto evidence_for_source = [&](TokenId id) {
    return std::log((of_source[id] + 1) / (of_target[id] * sources_a_target + 1));
  };
  BothSides<double> evidence;
  BothSides<int64_t> tokens;
  for (const TokenPair& pair : set.ids()) {
    for (const Side side : kSides) {
      for (const TokenId id : pair[side]) evidence[side] += evidence_for_source(id);
      tokens[side] += std::ssize(pair[side]);
    }
  }
  return evidence.source < -kLeastNatsAToken * tokens.source &&
         evidence.target > kLeastNatsAToken * tokens.target;
}

// Text takes far more tokens, or unknown ones, in the vocabulary of another language.
bool EvaluationAudit::fits_other_vocabularies(const EvaluationText& set) const {
  const auto cost = [&](const TokenIds& ids, Side side) {
    return std::ssize(ids) + std::ranges::count(ids, vocabularies_[side].unknown_id());
  };
  return std::ranges::all_of(kSides, [&](Side side) {
    double saving = 0;
    for (const TokenPair& pair : set.ids()) {
      const TokenIds again =
          vocabularies_[other(side)].encode(vocabularies_[side].decode(pair[side]));
      saving += 0.8 * cost(pair[side], side) - cost(again, other(side));
    }
    return saving > 0;
  });
}

void EvaluationAudit::log_overlap(const EvaluationText& set) const {
  LineExamples seen;
  for (size_t pair = 0; pair < set.ids().size(); ++pair) {
    const auto is_seen = [&](Side side) {
      return is_in_training_[side].at(set.hashes()[pair][side]);
    };
    if (std::ranges::any_of(kSides, is_seen)) seen.add(set.line_of(pair));
  }
  if (seen.count == 0) return;
  log::info("{} of the {} {} pairs have a sentence that --keep-overlap leaves in training ({})",
            seen.count, set.ids().size(), set.noun(), seen.describe());
}

}  // namespace attend
