#include "checkpoint/run_checkpoints.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <ranges>

#include "checkpoint/manifest.h"
#include "core/base/errors.h"
#include "core/base/files.h"

namespace attend {
namespace {

constexpr std::string_view kPrefix = "step-";

bool is_checkpoint_name(std::string_view name) {
  return name.starts_with(kPrefix) && name.size() > kPrefix.size() &&
         name.find_first_not_of("0123456789", kPrefix.size()) == std::string_view::npos;
}

// Nothing if the manifest is damaged: such a checkpoint is neither counted nor removed.
std::optional<Manifest> manifest_of(const fs::path& checkpoint) {
  try {
    return Manifest::read(checkpoint);
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace

fs::path RunCheckpoints::path_for(int64_t step) const {
  return folder_ / fmt::format("{}{:08}", kPrefix, step);
}

std::vector<fs::path> RunCheckpoints::all() const {
  if (!fs::is_directory(folder_)) return {};
  std::vector<fs::path> checkpoints;
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    if (is_checkpoint_name(path.filename().string())) checkpoints.push_back(path);
  }
  std::ranges::sort(checkpoints, {}, [](const fs::path& path) {
    return std::pair(path.native().size(), path);  // steps may outgrow eight digits
  });
  return checkpoints;
}

std::vector<fs::path> RunCheckpoints::scheduled() const {
  std::vector<fs::path> checkpoints = all();
  std::erase_if(checkpoints, [](const fs::path& checkpoint) {
    return Manifest::read(checkpoint).kind != CheckpointKind::kScheduled;
  });
  return checkpoints;
}

std::vector<fs::path> RunCheckpoints::best(int64_t count) const {
  std::map<std::pair<double, int64_t>, fs::path> ranked;  // of equals, the newest first
  for (const fs::path& path : all()) {
    const std::optional<Manifest> manifest = manifest_of(path);
    if (!manifest || !manifest->valid_nll || manifest->kind != CheckpointKind::kScheduled) continue;
    ranked[{*manifest->valid_nll, -manifest->step}] = path;
  }
  std::map<int64_t, fs::path> by_step;
  for (const auto& [rank, path] : ranked) {
    if (std::ssize(by_step) < count) by_step[-rank.second] = path;
  }
  const auto paths = by_step | std::views::values;
  return {paths.begin(), paths.end()};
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
  struct Candidate {
    fs::path path;
    bool scheduled;
    double valid_nll;
  };
  std::vector<Candidate> newest_first;
  double best_nll = std::numeric_limits<double>::max();
  for (const fs::path& path : all() | std::views::reverse) {
    const std::optional<Manifest> manifest = manifest_of(path);
    if (!manifest) continue;
    newest_first.push_back({path, manifest->kind == CheckpointKind::kScheduled,
                            manifest->valid_nll.value_or(INFINITY)});
    best_nll = std::min(best_nll, newest_first.back().valid_nll);
  }
  const std::vector<fs::path> among_best = best(keep_best);
  int64_t newer = 0;
  int64_t newer_scheduled = 0;
  for (const auto& [path, scheduled, valid_nll] : newest_first) {
    const bool is_surplus = scheduled ? keep > 0 && newer_scheduled >= keep : newer >= 2;
    if (valid_nll == best_nll) {
      best_nll = -1;  // of equals, only the newest
    } else if (is_surplus && std::ranges::count(among_best, path) == 0) {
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
