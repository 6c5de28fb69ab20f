#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "data/filter/planted_faults.h"
#include "decode/filter/pair_judge.h"

namespace attend {

// What a classifier learns from: pairs of the sample, and faulty pairs that were made from them.
struct Lesson {
  struct Origin {
    size_t example;  // the index of the pair that this is, or was made from
    std::optional<Fault> fault;
  };
  std::vector<Question> questions;  // the sample's pairs come first
  std::vector<Origin> origins;      // [questions]
  size_t real_pairs = 0;
  std::deque<TextPair> faulty_text;  // which the later questions view
};

// It views the text of `survey`.
Lesson make_lesson(const CorpusSurvey& survey, const PairJudge& judge);

}  // namespace attend
