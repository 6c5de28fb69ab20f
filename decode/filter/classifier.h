#pragma once

#include <array>
#include <span>
#include <vector>

#include "data/filter/pair_features.h"
#include "data/filter/planted_faults.h"

namespace attend {

// The features of a pair of the corpus, or of one that was made from such a pair.
struct LabelledFeatures {
  const Features* features;
  std::optional<Fault> fault;  // that was planted
};

using ForEachFault = std::array<double, kFaultNames.size()>;

struct Assessment {
  double score;  // the log-odds that the pair is a translation, and has none of the faults
  Fault likeliest_fault;
};

// `log_priors` has log p(the fault) − log p(a good pair), for the pair's corpus.
Assessment assess(const ForEachFault& evidence, const ForEachFault& log_priors);

// For each fault, a logistic regression that tells pairs with it from the corpus's own.
class Classifier {
 public:
  // `examples` has some pairs of the corpus.
  explicit Classifier(std::span<const LabelledFeatures> examples);

  // log p(features | the fault) − log p(features | a good pair), for each fault.
  ForEachFault evidence_in(const Features& features) const;

 private:
  // [faults]: a weight for each feature, then the bias. Empty for a fault without examples.
  std::array<std::vector<float>, kFaultNames.size()> weights_;
};

}  // namespace attend
