#include "train/schedule.h"

#include <gmock/gmock.h>

#include <cmath>

#include "train/optim/learning_rate.h"
#include "train/optim/weight_decay.h"
#include "train/run/plan_report.h"

namespace attend {
namespace {

// With epochs of 100 steps of 10 pairs.
double rate_of_step(const Config& config, int64_t step) {
  const int64_t done = step - 1;
  return learning_rate(config, {config, 1000, 100}, {done, {done / 100, done % 100 * 10}});
}

TEST(LearningRate, IsThePapersFormula) {
  Config config;
  for (const double step : {1, 2, 3999, 4000, 4001, 100'000}) {
    const double paper =
        std::pow(512, -0.5) * std::min(std::pow(step, -0.5), step * std::pow(4000, -1.5));
    config.optimizer.lr_scale.reset();
    EXPECT_NEAR(rate_of_step(config, step) / paper, 1, 1e-12);
    config.optimizer.lr_scale = 2;
    EXPECT_NEAR(rate_of_step(config, step) / paper, 2, 1e-12);
  }
}

TEST(LearningRate, PeaksAtPeakLr) {
  const Config config{.optimizer = {.warmup_steps = 800, .peak_lr = 0.003}};
  EXPECT_DOUBLE_EQ(rate_of_step(config, 400), 0.0015);
  EXPECT_DOUBLE_EQ(rate_of_step(config, 800), 0.003);
  EXPECT_DOUBLE_EQ(rate_of_step(config, 3200), 0.0015);
}

TEST(LearningRate, DecaysOverItsShareOfARunOfStepsOrOfEpochs) {
  for (const auto& [steps, epochs] : {std::pair(1000, 0), {0, 10}, {1000, 50}, {5000, 10}}) {
    Config config{.stopping = {.steps = steps, .epochs = epochs},
                  .optimizer = {.warmup_steps = 100, .decay_share = 0.4, .peak_lr = 2}};
    const auto rates = [&](LrSchedule schedule) {
      config.optimizer.schedule = schedule;
      std::vector<double> found;
      for (const int step : {50, 100, 601, 701, 801, 1000})
        found.push_back(rate_of_step(config, step));
      return found;
    };
    const auto are = [](const std::vector<double>& expected) {
      return testing::Pointwise(testing::DoubleNear(1e-7), expected);
    };
    EXPECT_THAT(rates(LrSchedule::kConstant), are({1, 2, 2, 2, 2, 2}));
    EXPECT_THAT(rates(LrSchedule::kLinear), are({1, 2, 2, 1.5, 1, 0.005}));
    EXPECT_THAT(rates(LrSchedule::kCosine), are({1, 2, 2, 1 + std::sqrt(0.5), 1, 3.08e-5}));
  }
}

TEST(LearningRate, NeverDecaysWithinTheWarmUp) {
  Config config{.stopping = {.steps = 1000},
                .optimizer = {.warmup_steps = 600, .schedule = LrSchedule::kLinear, .peak_lr = 1}};
  EXPECT_DOUBLE_EQ(rate_of_step(config, 600), 1);
  EXPECT_DOUBLE_EQ(rate_of_step(config, 601), 1);
  EXPECT_NEAR(rate_of_step(config, 801), 0.5, 1e-12);
  config.stopping.steps = 300;
  EXPECT_DOUBLE_EQ(rate_of_step(config, 300), 0.5);
}

TEST(WeightDecay, IsLoweredOnlyWhereItsTimescaleIsTooShort) {
  Config config{.optimizer = {.peak_lr = 0.01, .weight_decay = 0.4, .weight_decay_epochs = 2}};
  const auto decay = [&](double steps_an_epoch) {
    return effective_weight_decay(config, {config, 1000, steps_an_epoch});
  };
  EXPECT_DOUBLE_EQ(decay(100), 0.4);
  EXPECT_DOUBLE_EQ(decay(1000), 0.05);
  config.optimizer.peak_lr.reset();  // the paper's, 6.99e-4
  EXPECT_NEAR(decay(10'000), 0.0716, 1e-4);
  config.optimizer.weight_decay_epochs = 0;
  EXPECT_DOUBLE_EQ(decay(10'000), 0.4);
}

TEST(Plan, IsDoubtedOnlyWhereItMakesNoSense) {
  using testing::HasSubstr;
  const auto doubts = [](const Config& config, double steps_an_epoch) {
    return doubts_about_plan(config, {config, 169'000, steps_an_epoch});
  };
  const Config base;
  EXPECT_EQ(describe_plan(base, {base, 169'000, 62.5}),
            "Planned: 100000 steps, about 1600 epochs; warm-up is 4000 steps, about 64 epochs");
  EXPECT_THAT(doubts(base, 62.5),
              testing::ElementsAre(HasSubstr("1600 epochs"), HasSubstr("takes 64 epochs")));
  EXPECT_THAT(doubts(base, 5500), testing::IsEmpty());
  EXPECT_THAT(doubts({.stopping = {.patience = 5}}, 200), testing::IsEmpty());
  EXPECT_THAT(doubts({.stopping = {.epochs = 3}}, 1000),
              testing::ElementsAre(HasSubstr("never reaches")));
  EXPECT_THAT(doubts({.stopping = {.epochs = 9}, .data = {.both_directions_epochs = 9}}, 1000),
              testing::ElementsAre(HasSubstr("both_directions_epochs")));
}

// With epochs of 7 steps, in a run of 30.
std::vector<int64_t> saved_steps(const CheckpointConfig& checkpoint) {
  const Config config{.stopping = {.steps = 30}, .checkpoint = checkpoint};
  std::vector<int64_t> steps;
  for (int64_t step = 1; step <= 30; ++step) {
    if (is_time_to_save(config, {step, {step / 7, step % 7}})) steps.push_back(step);
  }
  return steps;
}

TEST(CheckpointSchedule, GoesByStepsOrEpochsFromItsFirstStepAndEndsTheRun) {
  using Steps = std::vector<int64_t>;
  EXPECT_EQ(saved_steps({.every_steps = 0}), Steps({30}));
  EXPECT_EQ(saved_steps({.every_steps = 12}), Steps({12, 24, 30}));
  EXPECT_EQ(saved_steps({.every_steps = 4, .first_step = 21}), Steps({21, 25, 29, 30}));
  EXPECT_EQ(saved_steps({.every_steps = 0, .every_epochs = 2}), Steps({14, 28, 30}));
  EXPECT_EQ(saved_steps({.every_steps = 0, .every_epochs = 1, .first_step = 15}),
            Steps({21, 28, 30}));
}

TEST(Stopping, ABlowUpCountsFromTheFirstHighLossThoughTheSmoothedOneLags) {
  StoppingState state;
  count_step({}, 2, /*was_skipped=*/false, state);
  int64_t high_steps = 0;
  for (; state.blown_up_steps == 0; ++high_steps) {
    count_step({}, 4, /*was_skipped=*/false, state);
    ASSERT_TRUE(is_in_trouble(state));
  }
  EXPECT_GT(high_steps, 3);
  EXPECT_EQ(state.blown_up_steps, high_steps);
}

}  // namespace
}  // namespace attend
