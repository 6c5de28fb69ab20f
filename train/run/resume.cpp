#include "train/run/resume.h"

#include <algorithm>

#include "checkpoint/run_checkpoints.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "train/optim/learning_rate.h"
#include "train/stopping.h"

namespace attend {
namespace {

// A checkpoint of another optimizer must not be taken for a damaged one.
void check_optimizer_state(const Optimizer& optimizer, const StoredModel& checkpoint) {
  for (const std::string& name : optimizer.state_names()) {
    if (std::ranges::count(checkpoint.manifest.slots, name) > 0) continue;
    throw InputError(
        "cannot resume {}: it was trained with another optimizer, and holds no {}. For a new run "
        "from its weights, choose another --out and add --init",
        checkpoint.folder, name);
  }
}

void warn_if_regrouped(const TrainConfig& config, const Manifest& checkpoint) {
  if (config.group_by_length && config.batch_tokens != checkpoint.config.train.batch_tokens &&
      checkpoint.training->position.pair > 0) {
    log::warn(
        "with train.group_by_length, another train.batch_tokens groups the pairs anew.\n"
        "  This epoch may repeat some of them, and leave others out");
  }
}

// A decay is laid over the whole run, so another length moves the rate at once.
void warn_if_decay_moves(const Job& job, const Manifest& checkpoint) {
  const TrainConfig& now = job.config.train;
  const TrainConfig& before = checkpoint.config.train;
  const RunPoint point{checkpoint.step, checkpoint.training->position};
  const bool decays = now.schedule == LrSchedule::kLinear || now.schedule == LrSchedule::kCosine;
  if (!decays || is_finished(now, point) ||
      (now.steps == before.steps && now.epochs == before.epochs)) {
    return;
  }
  const double rate = learning_rate(job.config, job.length(), point);
  const double old_rate = learning_rate(checkpoint.config, {before, job.data.training()}, point);
  if (rate == old_rate) return;
  log::warn(
      "the run has another length, so its learning rate goes from {:.2e} to {:.2e},\n"
      "  and decays from there. The validation loss may rise for a while",
      old_rate, rate);
}

// The migration of a checkpoint without `training.stopping`, whose run kept that in its metrics.
StoppingState stopping_from_metrics(const Job& job, int64_t step) {
  StoppingState state;
  Json first_set;
  int64_t sets_at_step = 0;
  for (Json& line : job.run.read_metrics()) {
    if (!line.contains("set") || line["step"] > step) continue;
    if (first_set.is_null()) first_set = line["set"];
    if (line["step"] == step) ++sets_at_step;
  }
  state.is_validated = sets_at_step >= std::ssize(job.data.validation());
  for (Json& line : job.run.read_metrics()) {
    const bool counts = line["step"] < step || (line["step"] == step && state.is_validated);
    if (!counts || first_set.is_null() || line["set"] != first_set) continue;
    count_validation(line["nll"].is_number() ? line["nll"].get<double>() : NAN, state);
  }
  return state;
}

// Nothing, after a warning, if the checkpoint is damaged.
std::optional<StoredModel> try_to_load(World& world, const Job& job, Replica& replica,
                                       const fs::path& folder) {
  StoredModel checkpoint{folder};
  const auto is_whole = [&](const std::function<void()>& work) {
    try {
      work();
      return true;
    } catch (const JointError& error) {
      if (error.status() != kBadInput) throw;
      log::warn("passing over a DAMAGED CHECKPOINT: {}", error.what());
      return false;
    }
  };
  if (!is_whole([&] { world.together([&] { checkpoint.manifest = Manifest::read(folder); }); })) {
    return {};
  }
  world.together([&] {
    job.check_resumable(checkpoint);
    check_optimizer_state(*job.method.optimizer, checkpoint);
  });
  const bool whole = is_whole([&] {
    world.on_first_rank([&] { checkpoint.manifest.verify_all_but_shards(folder); });
    replica.resume(folder, checkpoint.manifest);
  });
  return whole ? std::optional(checkpoint) : std::nullopt;
}

}  // namespace

std::optional<StoredModel> resume_run(World& world, const Job& job, Replica& replica) {
  // Rank 0's view counts: another host's may lag.
  const RunCheckpoints run(job.run.path());
  std::vector<fs::path> checkpoints;
  world.on_first_rank([&] { checkpoints = run.all(); });
  const int64_t count = world.broadcast(std::ssize(checkpoints));
  if (count == 0) return {};
  for (int64_t i = count - 1; i >= 0; --i) {
    const fs::path name = world.broadcast(world.is_first() ? checkpoints[i].filename() : "");
    std::optional<StoredModel> loaded = try_to_load(world, job, replica, run.folder() / name);
    if (!loaded) continue;
    world.on_first_rank([&] {
      for (int64_t newer = i + 1; newer < count; ++newer) {
        log::warn("the damaged checkpoint is kept as {}",
                  RunCheckpoints::set_aside(checkpoints[newer]));
      }
    });
    if (std::optional<StoppingState>& stopping = loaded->manifest.training->stopping; !stopping) {
      StoppingState found;
      world.on_first_rank([&] { found = stopping_from_metrics(job, loaded->manifest.step); });
      stopping = world.broadcast(found);
    }
    warn_if_regrouped(job.config.train, loaded->manifest);
    warn_if_decay_moves(job, loaded->manifest);
    return loaded;
  }
  throw JointError(
      kFailed,
      fmt::format(
          "no checkpoint in {} is whole. Restore one, or move them away to start from step 0",
          run.folder()));
}

}  // namespace attend
