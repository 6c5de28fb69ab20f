#pragma once

#include <atomic>
#include <exception>

#include "decode/filter/pair_judge.h"
#include "decode/translation_ranks.h"

namespace attend {

// Thrown on rank 0 once any rank has been asked to stop.
struct StopRequested : std::exception {};

// Questions that one rank examines together. A model's batches are made within a run, so the number
// of ranks changes no bit of the findings.
using QuestionRun = std::vector<Question>;

// The PairJudges of all ranks as one. Rank 0 asks, and the others serve until its SharedJudge ends.
class SharedJudge {
 public:
  SharedJudge(PairJudge& own, TranslationRanks& ranks, const std::atomic<bool>& stop_requested)
      : own_(own), ranks_(ranks), stop_requested_(stop_requested) {}
  ~SharedJudge();
  SharedJudge(const SharedJudge&) = delete;
  SharedJudge& operator=(const SharedJudge&) = delete;

  const PairJudge& own() const { return own_; }
  int ranks() const { return ranks_.size(); }

  // On rank 0: the findings of all questions, in their order. Throws StopRequested, or the error of
  // any rank.
  std::vector<Findings> examine(std::span<const QuestionRun> runs);

  // On the other ranks.
  void serve();

 private:
  void examine_round(std::span<const QuestionRun> runs, std::vector<Findings>& all);
  std::string answer(std::span<const Question> run);

  PairJudge& own_;
  TranslationRanks& ranks_;
  const std::atomic<bool>& stop_requested_;
};

// Returns rank 0's survey on every rank.
CorpusSurvey broadcast(CorpusSurvey survey, TranslationRanks& ranks);

}  // namespace attend
