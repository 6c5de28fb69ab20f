#include "checkpoint/run_checkpoints.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>

#include "checkpoint/manifest.h"
#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/name_cache.h"

namespace attend {
namespace {

constexpr std::string_view kPrefix = "step-";

bool is_checkpoint_name(std::string_view name) {
  return name.starts_with(kPrefix) && name.size() > kPrefix.size() &&
         name.find_first_not_of("0123456789", kPrefix.size()) == std::string_view::npos;
}

struct Candidate {
  fs::path path;
  bool scheduled;
  double cost;  // of its validation; infinite if it has none that counts
};

// One whose manifest is damaged is left out, and so is neither counted nor removed.
std::vector<Candidate> newest_first(const std::vector<fs::path>& checkpoints) {
  std::vector<Candidate> candidates;
  int64_t comparable_from = 0;
  for (const fs::path& path : checkpoints | std::views::reverse) {
    try {
      const Manifest manifest = Manifest::read(path);
      if (manifest.training && manifest.training->stopping) {
        comparable_from = std::max(comparable_from, manifest.training->stopping->comparable_from);
      }
      const bool counts = manifest.validated && manifest.step >= comparable_from;
      candidates.push_back({path, manifest.kind == CheckpointKind::kScheduled,
                            counts ? manifest.validated->cost : INFINITY});
    } catch (const InputError&) {
      continue;
    }
  }
  return candidates;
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
  std::ranges::sort(checkpoints, {}, [](const fs::path& path) {
    return std::pair(path.native().size(), path);  // steps may outgrow eight digits
  });
  return checkpoints;
}

std::vector<fs::path> RunCheckpoints::last(int64_t count) const {
  std::vector<fs::path> found;
  for (const fs::path& path : all() | std::views::reverse) {
    if (std::ssize(found) == count) break;
    if (Manifest::read(path).kind == CheckpointKind::kScheduled) found.insert(found.begin(), path);
  }
  return found;
}

std::vector<fs::path> RunCheckpoints::best(int64_t count) const {
  std::vector<fs::path> found = all();
  std::vector<Candidate> ranked = newest_first(found);  // of equals, the newest wins
  std::erase_if(ranked,
                [](const Candidate& one) { return !one.scheduled || !std::isfinite(one.cost); });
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
  double lowest_cost = std::numeric_limits<double>::max();
  for (const Candidate& one : candidates) lowest_cost = std::min(lowest_cost, one.cost);
  const std::vector<fs::path> among_best = best(keep_best);
  int64_t newer = 0;
  int64_t newer_scheduled = 0;
  for (const auto& [path, scheduled, cost] : candidates) {
    const bool is_surplus = scheduled ? keep > 0 && newer_scheduled >= keep : newer >= 2;
    if (cost == lowest_cost) {
      lowest_cost = NAN;  // of equals, only the newest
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
