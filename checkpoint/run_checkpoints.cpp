#include "checkpoint/run_checkpoints.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "checkpoint/manifest.h"
#include "checkpoint/run_folder.h"
#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/base/name_cache.h"

namespace attend {
namespace {

constexpr std::string_view kPrefix = "step-";

bool is_checkpoint_name(std::string_view name) {
  return name.starts_with(kPrefix) && name.size() > kPrefix.size() &&
         name.find_first_not_of("0123456789", kPrefix.size()) == std::string_view::npos;
}

std::pair<size_t, fs::path> in_order_of_steps(const fs::path& checkpoint) {
  return {checkpoint.native().size(), checkpoint};  // steps may outgrow eight digits
}

struct Candidate {
  fs::path path;
  CheckpointKind kind;
  double cost;  // of its validation; infinite if it has none that counts
};

// A checkpoint whose manifest is damaged is left out, and so is neither counted nor removed.
std::vector<Candidate> newest_first(const std::vector<fs::path>& checkpoints) {
  std::vector<Candidate> candidates;
  int64_t comparable_from = 0;
  for (const fs::path& path : checkpoints | std::views::reverse) {
    try {
      const Manifest manifest = Manifest::read(path);
      if (manifest.training) {
        comparable_from = std::max(comparable_from, manifest.training->stopping.comparable_from);
      }
      const bool counts = manifest.validated && manifest.step >= comparable_from;
      candidates.push_back({path, manifest.kind, counts ? manifest.validated->cost : INFINITY});
    } catch (const InputError&) {
      continue;
    }
  }
  return candidates;
}

// The state in status.json, or "running" if the checkpoints were copied without that file.
std::string state_of_run(const fs::path& run) {
  try {
    return RunFolder(run).read_status().value("state", "running");
  } catch (const InputError&) {
    return "running";
  }
}

}  // namespace

fs::path RunCheckpoints::path_for(int64_t step) const {
  return folder_ / fmt::format("{}{:08}", kPrefix, step);
}

std::vector<fs::path> RunCheckpoints::all() const {
  if (!exists_uncached(folder_) || !fs::is_directory(folder_)) return {};
  std::vector<fs::path> checkpoints;
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    if (is_checkpoint_name(path.filename().string())) checkpoints.push_back(path);
  }
  std::ranges::sort(checkpoints, {}, in_order_of_steps);
  return checkpoints;
}

std::vector<fs::path> RunCheckpoints::before_divergence() const {
  std::vector<fs::path> checkpoints = all();
  const std::string state = state_of_run(folder_.parent_path());
  if (checkpoints.empty() || state == "done") return checkpoints;
  const Manifest newest = Manifest::read(checkpoints.back());
  if (!newest.training) return checkpoints;
  const StoppingState& stopping = newest.training->stopping;
  // In a run that goes on, a step with a gradient that is not finite is just one bad batch.
  const int64_t bad_steps =
      stopping.blown_up_steps + (state == "failed" ? stopping.skipped_in_a_row : 0);
  if (bad_steps == 0) return checkpoints;
  // The weights that the first bad step began with are bad already.
  const fs::path first_bad = path_for(std::max<int64_t>(newest.step - bad_steps, 0));
  std::erase_if(checkpoints, [&](const fs::path& path) {
    return in_order_of_steps(path) >= in_order_of_steps(first_bad);
  });
  return checkpoints;
}

fs::path RunCheckpoints::model() const {
  const fs::path run = folder_.parent_path();
  const std::vector<fs::path> sound = before_divergence();
  if (sound.empty()) {
    throw InputError(
        "{} has diverged, and has no checkpoint from before: train again with a lower learning "
        "rate. To use one all the same, name its folder in {}",
        run, folder_);
  }
  const Manifest newest = Manifest::read(sound.back());
  if (newest.training &&
      newest.training->stopping.is_out_of_patience(newest.config.stopping.patience)) {
    for (const fs::path& found : best(1)) {
      log::info("{} has stopped early, and stands for its best checkpoint, {}", run,
                found.filename());
      return found;
    }
  }
  if (sound.size() < all().size())
    log::info("{} has diverged, and stands for its last good checkpoint, {}", run,
              sound.back().filename());
  return sound.back();
}

std::vector<fs::path> RunCheckpoints::last(int64_t count) const {
  std::vector<fs::path> found;
  for (const fs::path& path : before_divergence() | std::views::reverse) {
    if (std::ssize(found) == count) break;
    if (Manifest::read(path).kind == CheckpointKind::kScheduled) found.insert(found.begin(), path);
  }
  return found;
}

std::vector<fs::path> RunCheckpoints::best(int64_t count) const {
  std::vector<fs::path> found = all();
  std::vector<Candidate> ranked = newest_first(found);  // of equals, the newest wins
  std::erase_if(ranked, [](const Candidate& one) {
    return one.kind == CheckpointKind::kRecovery || !std::isfinite(one.cost);
  });
  std::ranges::stable_sort(ranked, {}, &Candidate::cost);
  std::erase_if(found, [&](const fs::path& path) {
    return std::ranges::count(ranked | std::views::take(count), path, &Candidate::path) == 0;
  });
  return found;
}

fs::path RunCheckpoints::set_aside(const fs::path& checkpoint) {
  fs::path aside = checkpoint.string() + ".damaged";
  for (int again = 2; fs::exists(aside); ++again) {
    aside = fmt::format("{}.damaged-{}", checkpoint.string(), again);
  }
  fs::rename(checkpoint, aside);
  return aside;
}

void RunCheckpoints::prune(int64_t keep, int64_t keep_best) const {
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    if (path.filename().string().starts_with(".step-") && path.extension() == ".partial") {
      fs::remove_all(path);
    }
  }
  const std::vector<Candidate> candidates = newest_first(all());
  std::vector<fs::path> among_best = best(std::max<int64_t>(keep_best, 1));
  const auto lowest = std::ranges::min_element(candidates, {}, &Candidate::cost);  // of any kind
  if (lowest != candidates.end() && std::isfinite(lowest->cost)) among_best.push_back(lowest->path);
  int64_t newer = 0;
  int64_t newer_scheduled = 0;
  for (const auto& [path, kind, cost] : candidates) {
    const bool scheduled = kind == CheckpointKind::kScheduled;
    const bool is_surplus = scheduled ? keep > 0 && newer_scheduled >= keep
                                      : newer >= (kind == CheckpointKind::kBest ? 1 : 2);
    if (is_surplus && std::ranges::count(among_best, path) == 0) {
      // Renamed first, so that a crash leaves no half of a checkpoint under a checkpoint's name.
      const fs::path doomed = StagingFolder::path_for(path);
      fs::rename(path, doomed);
      fs::remove_all(doomed);
    }
    ++newer;
    newer_scheduled += scheduled ? 1 : 0;
  }
}

}  // namespace attend
