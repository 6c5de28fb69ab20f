#include "train/run/resume.h"

#include "checkpoint/run_checkpoints.h"
#include "core/base/files.h"
#include "core/base/log.h"

namespace attend {
namespace {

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
  world.together([&] { job.check_resumable(checkpoint); });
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
  const int64_t count = world.min(world.is_first() ? std::ssize(checkpoints) : INT64_MAX);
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
