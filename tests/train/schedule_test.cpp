#include "train/schedule.h"

#include <gtest/gtest.h>

#include <cmath>

#include "train/optim/learning_rate.h"

namespace attend {
namespace {

TEST(LearningRate, IsThePapersFormula) {
  Config config;
  for (const double step : {1, 2, 3999, 4000, 4001, 100'000}) {
    const double paper =
        std::pow(512, -0.5) * std::min(std::pow(step, -0.5), step * std::pow(4000, -1.5));
    config.train.lr_scale.reset();
    EXPECT_NEAR(learning_rate(config, step) / paper, 1, 1e-12);
    config.train.lr_scale = 2;
    EXPECT_NEAR(learning_rate(config, step) / paper, 2, 1e-12);
  }
}

TEST(LearningRate, PeaksAtPeakLr) {
  const Config config{.train = {.warmup_steps = 800, .peak_lr = 0.003}};
  EXPECT_DOUBLE_EQ(learning_rate(config, 400), 0.0015);
  EXPECT_DOUBLE_EQ(learning_rate(config, 800), 0.003);
  EXPECT_DOUBLE_EQ(learning_rate(config, 3200), 0.0015);
}

// With epochs of 7 steps, in a run of 30.
std::vector<int64_t> saved_steps(const CheckpointConfig& checkpoint) {
  const Config config{.train = {.steps = 30}, .checkpoint = checkpoint};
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

}  // namespace
}  // namespace attend
