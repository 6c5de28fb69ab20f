#include "train/run/resume.h"

#include <algorithm>

#include "checkpoint/run_checkpoints.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"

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

// Only what is read and found wrong is damage. A file that a node cannot open or does not see yet
// is not, and the run must not fall back to an older checkpoint over it.
bool is_damaged(const fs::path& checkpoint) {
  try {
    Manifest::read(checkpoint).verify(checkpoint);
    return false;
  } catch (const UnreadableError&) {
    return false;
  } catch (const NewerFormatError&) {
    return false;
  } catch (const InputError&) {
    return true;
  }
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
      bool damaged = false;
      world.on_first_rank([&] { damaged = is_damaged(folder); });
      if (!world.broadcast(damaged)) throw JointError(kFailed, error.what());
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
    return loaded;
  }
  throw JointError(
      kFailed,
      fmt::format(
          "no checkpoint in {} is whole. Restore one, or move them away to start from step 0",
          run.folder()));
}

}  // namespace attend
