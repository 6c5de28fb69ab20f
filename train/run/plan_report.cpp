#include "train/run/plan_report.h"

#include <fmt/format.h>

namespace attend {
namespace {

// Well past any published recipe: the longest, on corpora of Multi30k's size, take about 200.
constexpr double kMostSensibleEpochs = 300;
constexpr double kMostSensibleWarmupEpochs = 30;

std::string rounded(double epochs) {
  return epochs < 100 ? fmt::format("{:.3g}", epochs) : fmt::format("{:.0f}", epochs);
}

}  // namespace

std::string describe_plan(const TrainConfig& config, const RunLength& length) {
  const bool by_epochs = length.ends_by_epochs();
  return fmt::format("Planned: {}{} steps, {}{} epochs; warm-up is {} steps, about {} epochs",
                     by_epochs ? "about " : "", length.steps(), by_epochs ? "" : "about ",
                     rounded(length.epochs()), config.warmup_steps,
                     rounded(config.warmup_steps / length.steps_an_epoch()));
}

std::vector<std::string> doubts_about_plan(const TrainConfig& config, const RunLength& length) {
  std::vector<std::string> doubts;
  if (length.epochs() > kMostSensibleEpochs && config.patience == 0) {
    doubts.push_back(fmt::format(
        "{} epochs are far more than a corpus can use: the model will learn it by heart.\n"
        "  Set train.epochs, or take a recipe for less data, such as small or tiny-fast",
        rounded(length.epochs())));
  }
  const double warmup_epochs = config.warmup_steps / length.steps_an_epoch();
  if (2 * config.warmup_steps > length.steps()) {
    doubts.push_back(fmt::format(
        "the warm-up takes {} steps of a run of {}, so the learning rate {}.\n"
        "  Lower train.warmup_steps, or train for longer",
        config.warmup_steps, length.steps(),
        config.warmup_steps > length.steps() ? "never reaches its peak" : "peaks late"));
  } else if (warmup_epochs > kMostSensibleWarmupEpochs) {
    doubts.push_back(
        fmt::format("the warm-up alone takes {} epochs, since an epoch is only about {} steps.\n"
                    "  Lower train.batch_tokens or train.warmup_steps",
                    rounded(warmup_epochs), length.steps_an_epoch()));
  }
  if (config.both_directions_epochs >= length.epochs()) {
    doubts.push_back(
        fmt::format("train.both_directions_epochs is {}, so the run ends before it turns to the\n"
                    "  one direction. Lower it, unless the model is meant for both",
                    config.both_directions_epochs));
  }
  return doubts;
}

}  // namespace attend
