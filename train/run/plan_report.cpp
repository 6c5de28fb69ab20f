#include "train/run/plan_report.h"

#include <fmt/ranges.h>

#include "core/base/log.h"
#include "core/base/progress.h"
#include "data/stream/stages.h"
#include "train/optim/weight_decay.h"

namespace attend {
namespace {

// Well past any published recipe: the longest, on corpora of Multi30k's size, take about 200.
constexpr double kMostSensibleEpochs = 300;
constexpr double kMostSensibleWarmupEpochs = 30;

std::string rounded(double epochs) {
  return epochs < 100 ? fmt::format("{:.3g}", epochs) : fmt::format("{:.0f}", epochs);
}

}  // namespace

std::string describe_plan(const Config& config, const RunLength& length) {
  const bool by_epochs = length.ends_by_epochs();
  return fmt::format("Planned: {}{} steps, {}{} epochs; warm-up is {} steps, about {} epochs",
                     by_epochs ? "about " : "", length.steps(), by_epochs ? "" : "about ",
                     rounded(length.epochs()), config.optimizer.warmup_steps,
                     rounded(config.optimizer.warmup_steps / length.steps_an_epoch()));
}

std::vector<std::string> doubts_about_plan(const Config& config, const RunLength& length) {
  std::vector<std::string> doubts;
  if (length.epochs() > kMostSensibleEpochs && config.stopping.patience == 0) {
    doubts.push_back(fmt::format(
        "{} epochs are far more than a corpus can use: the model will learn it by heart.\n"
        "  Set train.epochs, or take a recipe for less data, such as small or tiny-fast",
        rounded(length.epochs())));
  }
  const double warmup_epochs = config.optimizer.warmup_steps / length.steps_an_epoch();
  if (2 * config.optimizer.warmup_steps > length.steps()) {
    doubts.push_back(fmt::format(
        "the warm-up takes {} steps of a run of {}, so the learning rate {}.\n"
        "  Lower train.warmup_steps, or train for longer",
        config.optimizer.warmup_steps, length.steps(),
        config.optimizer.warmup_steps > length.steps() ? "never reaches its peak" : "peaks late"));
  } else if (warmup_epochs > kMostSensibleWarmupEpochs) {
    doubts.push_back(
        fmt::format("the warm-up alone takes {} epochs, since an epoch is only about {} steps.\n"
                    "  Lower train.batch_tokens or train.warmup_steps",
                    rounded(warmup_epochs), length.steps_an_epoch()));
  }
  if (config.data.both_directions_epochs >= length.epochs()) {
    doubts.push_back(
        fmt::format("train.both_directions_epochs is {}, so the run ends before it turns to the\n"
                    "  one direction. Lower it, unless the model is meant for both",
                    config.data.both_directions_epochs));
  }
  return doubts;
}

void log_plan(const Job& job) {
  const OptimizerConfig& optimizer = job.config.optimizer;
  const Corpus& corpus = job.data.training();
  const FlatLayout layout = job.layout();
  log::info("Training {:.1f}M parameters on {} pairs, with a vocabulary of {}",
            layout.trainable_parameters() / 1e6, corpus.pairs(),
            job.data.vocabularies().describe_sizes());
  if (!optimizer.freeze.empty()) {
    log::info("Frozen: {}, which are {:.1f}M more", fmt::join(optimizer.freeze, ", "),
              (layout.parameters() - layout.trainable_parameters()) / 1e6);
  }
  if (corpus.parts().size() > 1)
    log::info("An epoch holds {}", describe_mix(job.newest_step + 1, job.config.data, corpus));
  if (const double decay = effective_weight_decay(job.config, job.length());
      decay < optimizer.weight_decay) {
    log::info("Weight decay is lowered to {:.3g}, for a timescale of {} epochs", decay,
              optimizer.weight_decay_epochs);
  }
  if (job.auto_choice) log::info("{}", job.auto_choice->describe());
  if (job.config.stopping.minutes == 0) return log_length(job);
  log::info("The run is to take {}. It measures its pace, and then fixes its steps",
            format_duration(60 * job.config.stopping.minutes));
}

void log_length(const Job& job) {
  log::info("{}", describe_plan(job.config, job.length()));
  for (const std::string& doubt : doubts_about_plan(job.config, job.length()))
    log::warn("{}", doubt);
}

void log_new_stage(const Job& job, int64_t step) {
  if (step == 1 || step != job.config.data.reweight_step + 1) return;
  log::info("From step {} on an epoch holds {}", step,
            describe_mix(step, job.config.data, job.data.training()));
}

void log_start_from_init(const Job& job) {
  if (!job.init) return;
  log::info("Starting from the shape and weights of {}", job.init->folder);
  for (const auto& [stack, layers] : {std::pair("encoder", &ModelConfig::encoder_layers),
                                      {"decoder", &ModelConfig::decoder_layers}}) {
    const int64_t stored = job.init->manifest.config.model.*layers;
    if (job.config.model.*layers == stored) continue;
    log::info("  Of its {} {} layers, counted from 0, it takes {}", stored, stack,
              fmt::join(evenly_spaced_layers(stored, job.config.model.*layers), ", "));
  }
}

}  // namespace attend
