#pragma once

#include <set>
#include <string>
#include <vector>

#include "data/dataset.h"
#include "train/auto/hardware.h"

// The recipe auto. configs/auto.yaml has what all its runs share, and these rules choose the rest.
namespace attend {

// All that the rules know of the data.
struct CorpusSize {
  CorpusSize() = default;
  explicit CorpusSize(const Dataset& data);

  int64_t pairs = 0;
  BothSides<double> tokens;  // of an epoch, with each sentence's </s>
  int64_t pieces = 0;        // of the target's vocabulary
  TokenId end_id = 0;        // its </s>
  double validation_tokens = 0;
  bool can_be_split_anew = true;  // the vocabularies can sample subwords
  bool can_take_noise = true;
  std::optional<int64_t> teacher_width;  // if the targets are a teacher's translations
};

struct AutoChoice {
  std::vector<std::string> settings;  // each "key=value"
  double epochs = 0;                  // an estimate, unless the run was given its length in them
  std::optional<double> seconds;      // an estimate, for a run that was not given its minutes

  std::string describe() const;
};

// Sets the keys of `config` that the rules choose, but none of `named`. Later rules go by the
// earlier settings, whether chosen or named: a named model.d_model gets its heads and its rate.
AutoChoice apply_auto_rules(Config& config, std::set<std::string> named, const CorpusSize& corpus,
                            const Hardware& hardware);

}  // namespace attend
