#include "train/timed/timed_plan.h"

#include <gtest/gtest.h>

#include "core/config/config_file.h"
#include "data/synthetic.h"
#include "train/optim/learning_rate.h"
#include "train/schedule.h"

namespace attend {
namespace {

const Corpus& timed_corpus() {
  static const Dataset data = synthetic_dataset(100, 10'000, 50);
  return data.training();
}

Pace pace_with(double full_softmax_step, double validation, double tuning) {
  return {1, full_softmax_step, {validation, [=](int64_t /*steps*/) { return tuning; }}};
}

TEST(TimedPlan, LeavesTimeForValidationsTuningAndTheFullSoftmax) {
  const auto steps_for = [](const Pace& pace, double seconds_left) {
    const Config config = load_config("tiny-fast", {"train.minutes=20", "train.valid_every=300"});
    return with_planned_steps(config, timed_corpus(), /*step=*/100, seconds_left, pace)
        .stopping.steps;
  };
  EXPECT_EQ(steps_for(pace_with(1, 0, 0), 900.5), 1000);
  EXPECT_EQ(steps_for(pace_with(1, 10, 5), 945.5), 1000);  // at 300, 600, 900 and the end
  EXPECT_EQ(steps_for(pace_with(2, 0, 0), 1000.5), 1000);  // the last 100 steps take 200 s
  EXPECT_EQ(steps_for(pace_with(1, 0, 0), -50), 101);
}

TEST(TimedPlan, RepeatsTheStepsSoFarAndEndsAtARateOfZero) {
  for (const char* schedule : {"inverse_sqrt", "linear", "cosine", "constant"}) {
    for (const char* other :
         {"train.decay_share=1", "train.decay_share=0", "train.warmup_steps=5000",
          "train.warmup_steps=100", "train.cooldown_share=1", "train.full_softmax_share=0.99",
          "train.full_softmax_share=1"}) {
      const Config timed =
          load_config("tiny-fast", {"train.minutes=1", "train.sampled_softmax=9",
                                    std::string("train.schedule=") + schedule, other});
      const Config planned =
          with_planned_steps(timed, timed_corpus(), 100, 900, pace_with(1, 0, 0));
      const RunLength open(timed, timed_corpus()), fixed(planned, timed_corpus());
      SCOPED_TRACE(std::string(schedule) + " " + other);
      check(planned);
      double peak = 0;
      for (RunPoint point; point.step < fixed.steps(); ++point.step) {
        peak = std::max(peak, learning_rate(planned, fixed, point));
        if (point.step >= 100) continue;
        ASSERT_EQ(learning_rate(planned, fixed, point), learning_rate(timed, open, point));
        ASSERT_EQ(samples_softmax(planned, fixed, point), samples_softmax(timed, open, point));
      }
      EXPECT_LT(learning_rate(planned, fixed, {fixed.steps() - 1}), 0.01 * peak);
    }
  }
}

}  // namespace
}  // namespace attend
