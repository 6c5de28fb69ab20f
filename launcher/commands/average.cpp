#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "checkpoint/model_files.h"
#include "checkpoint/run_checkpoints.h"
#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "launcher/commands/commands.h"

namespace attend {
namespace {

struct AverageArguments {
  std::vector<std::string> models;
  std::optional<int64_t> last;
  std::optional<int64_t> best;
  bool moving_average = false;
  Guard guard;
  std::string out;
};

std::vector<fs::path> last_of_run(const fs::path& run, int64_t count) {
  std::vector<fs::path> checkpoints = RunCheckpoints(run).last(count);
  if (checkpoints.empty()) throw InputError("{} is not a run with a scheduled checkpoint", run);
  if (std::ssize(checkpoints) < count) {
    throw InputError(
        "--last is {}, but {} has {} scheduled checkpoint(s): lower it, or train with a higher "
        "checkpoint.keep",
        count, run, checkpoints.size());
  }
  return checkpoints;
}

std::vector<fs::path> best_of_run(const fs::path& run, int64_t count) {
  std::vector<fs::path> checkpoints = RunCheckpoints(run).best(count);
  if (std::ssize(checkpoints) < count) {
    throw InputError(
        "--best is {0}, but {1} has {2} checkpoint(s) with a validation loss: lower it, "
        "or train with checkpoint.keep_best={0}",
        count, run, checkpoints.size());
  }
  return checkpoints;
}

// A run's best weights say nothing of its moving average, unless that is what it validated.
fs::path find_moving_average(const std::string& path) {
  const std::vector<fs::path> sound = RunCheckpoints(path).before_divergence();
  const bool takes_newest =
      !sound.empty() && !Manifest::read(sound.back()).config.validation.valid_moving_average;
  return takes_newest ? sound.back() : find_model(path);
}

std::vector<fs::path> choose_models(const AverageArguments& arguments) {
  const std::vector<std::string>& models = arguments.models;
  if (arguments.last || arguments.best) {
    if (models.size() > 1) {
      throw InputError("--{} takes one run, not {} paths", arguments.last ? "last" : "best",
                       models.size());
    }
    return arguments.last ? last_of_run(models.front(), *arguments.last)
                          : best_of_run(models.front(), *arguments.best);
  }
  std::vector<fs::path> folders(models.size());
  std::ranges::transform(models, folders.begin(), [&](const std::string& path) {
    return arguments.moving_average ? find_moving_average(path) : find_model(path);
  });
  if (models.size() == 1 && folders.front() != models.front() && !arguments.moving_average) {
    throw InputError("{} is a run: say with --last N how many of its checkpoints to average",
                     models.front());
  }
  return folders;
}

int run(const AverageArguments& arguments) {
  average_models(choose_models(arguments), arguments.out,
                 arguments.moving_average ? kMovingAverage : kWeights, arguments.guard);
  log::info("Averaged steps {} into {}",
            fmt::join(Manifest::read(arguments.out).averaged_steps, ", "), arguments.out);
  return kDone;
}

}  // namespace

Action define_average(CLI::App& command) {
  command.description("Averages checkpoints into one model.");
  command.footer("Example:\n  attend average run --last 5 --out model");
  const auto arguments = std::make_shared<AverageArguments>();
  command.add_option("models", arguments->models, "Checkpoints, or with --last or --best a run")
      ->required();
  CLI::Option* const last = add_count(command, "--last", arguments->last, {1, 1e9},
                                      "Take the run's last N scheduled checkpoints");
  add_count(command, "--best", arguments->best, {1, 1e9},
            "Take its N best checkpoints, by train.best_by")
      ->excludes(last);
  command.add_flag(
      "--moving-average", arguments->moving_average,
      "Take the moving average that train.moving_average keeps, in place of the weights");
  add_force_flag(command, arguments->guard, "Average models that share no origin");
  command.add_option("--out", arguments->out, "A new folder for the model")
      ->required()
      ->option_text("MODEL");

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
