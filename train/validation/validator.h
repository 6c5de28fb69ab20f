#pragma once

#include "train/run/job.h"
#include "train/validation/length_penalty.h"

namespace attend {

// All that a run does with its validation sets. All ranks call each method together. A method
// returns nothing if `is_stopping` has cut it short.
class Validator {
 public:
  Validator(World& world, const Job& job, Replica& replica, int64_t micro_batch_tokens,
            std::function<bool()> is_stopping);

  // The result for each set, of the weights or, with `of_average`, of their moving average.
  std::optional<std::vector<ValidationResult>> validate_all(bool of_average);

  // Tunes the length penalty into the manifest of the run's model, if the job asks for that and it
  // has none yet. Returns false if it was cut short. A run that has stopped early is tuned on its
  // last weights, and the checkpoint that it stands for gets the result.
  bool store_tuned_penalty(int64_t steps_trained);

  // Estimates, from the time that this rank takes over one round of the first set. They may outlive
  // this object, but not its job.
  struct Seconds {
    double validation = 0;
    std::function<double(int64_t steps_trained)> tuning;
  };
  Seconds rehearse();

 private:
  std::vector<const ValidationSet*> tuning_sets() const;

  World& world_;
  const Job& job_;
  Replica& replica_;
  ValidationOptions options_;
};

}  // namespace attend
