#include "checkpoint/model_files.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "checkpoint/run_checkpoints.h"
#include "checkpoint/shards.h"
#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/progress.h"

namespace attend {
namespace {

void check_alike(const fs::path& folder, const Manifest& manifest, const fs::path& first_folder,
                 const Manifest& first) {
  std::vector<std::string> differences =
      attend::differences(Effect::kShape, manifest.config, first.config);
  if (manifest.vocabulary_fingerprint != first.vocabulary_fingerprint) {
    differences.push_back(fmt::format("its vocabulary is {} ({} pieces), not {} ({} pieces)",
                                      manifest.vocabulary_fingerprint, manifest.vocabulary_size,
                                      first.vocabulary_fingerprint, first.vocabulary_size));
  }
  if (!differences.empty()) {
    throw InputError("{} cannot be averaged with {}: {}", folder, first_folder,
                     fmt::join(differences, "; "));
  }
}

// The cosine between two models' matrices. Vectors are left out: all models' gains are near 1.
double similarity(const FlatLayout& layout, std::span<const float> a, std::span<const float> b) {
  double ab = 0, aa = 0, bb = 0;
  for (const FlatLayout::Entry& entry : layout.entries()) {
    if (entry.role == ParameterRole::kVector) continue;
    for (int64_t i = entry.offset; i < entry.offset + entry.elements(); ++i) {
      ab += double{a[i]} * b[i];
      aa += double{a[i]} * a[i];
      bb += double{b[i]} * b[i];
    }
  }
  return ab / std::sqrt(aa * bb);
}

// Models from different initial weights are near 0, and neighbouring checkpoints of a run near 1.
// Weight decay can take two checkpoints of one run far apart, but they are no strangers.
void check_related(const fs::path& one, const fs::path& other, double cosine, Guard guard) {
  constexpr double kLeastOfRelatives = 0.25;
  const fs::path run = fs::canonical(one).parent_path().parent_path();
  const auto is_of_run = [&](const fs::path& folder) {
    return fs::canonical(folder).parent_path() == RunCheckpoints(run).folder();
  };
  if (cosine >= kLeastOfRelatives || (is_of_run(one) && is_of_run(other))) return;
  guard.refuse(
      "{} and {} share no origin: the cosine between their weights is {:.2f}, so their "
      "mean would translate badly. Give both to attend translate instead, as an ensemble",
      one, other, cosine);
}

}  // namespace

fs::path find_model(const fs::path& path) {
  if (Manifest::exists_in(path)) return path;
  if (const RunCheckpoints run(path); !run.all().empty()) return run.model();
  throw InputError("{} {}: give a checkpoint, an averaged model, or a run that has a checkpoint",
                   path, fs::exists(path) ? "holds no model" : "does not exist");
}

std::vector<float> read_weights(const fs::path& folder, const Manifest& manifest,
                                const FlatLayout& layout, const std::string& slot) {
  std::vector<float> weights(layout.size());
  read_range(folder, manifest, layout, layout.all(), {{slot, weights.data()}});
  return weights;
}

std::string weights_hash(const fs::path& folder, const Manifest& manifest) {
  const FlatLayout layout = manifest.stored_layout();
  const std::vector<float> weights = read_weights(folder, manifest, layout);
  std::vector<FlatLayout::Entry> entries = layout.entries();
  std::ranges::sort(entries, {}, &FlatLayout::Entry::name);
  Hasher hasher;
  for (const FlatLayout::Entry& entry : entries) {
    hasher.add(entry.name);
    hasher.add(std::span(entry.shape));
    hasher.add(std::span(weights).subspan(entry.offset, entry.elements()));
  }
  return hasher.hex();
}

void complete_model(const fs::path& folder, Manifest manifest,
                    const VocabularyWriter& write_vocabulary) {
  manifest.index = write_index(folder, manifest);
  for (const std::string& file : write_vocabulary(folder)) {
    manifest.vocabulary_files.push_back(FileRecord::of(folder, file));
  }
  manifest.write(folder);
}

void write_model(const fs::path& folder, Manifest manifest, const FlatLayout& layout,
                 std::span<const float> weights, const VocabularyWriter& write_vocabulary) {
  manifest.slots = {kWeights};
  manifest.tensors = tensors_by_shard(layout, std::array{layout.all()});
  manifest.shards = {write_shard(folder, manifest, layout, 0, layout.all(), {weights.data()})};
  complete_model(folder, std::move(manifest), write_vocabulary);
}

void average_models(std::span<const fs::path> folders, const fs::path& out, const std::string& slot,
                    Guard guard) {
  std::vector<Manifest> manifests;
  for (const fs::path& folder : folders) {
    manifests.push_back(Manifest::read(folder));
    check_alike(folder, manifests.back(), folders.front(), manifests.front());
    if (std::ranges::count(manifests.back().slots, slot) == 0) {
      throw InputError("{0} holds no {1}: only checkpoints trained with train.{1} do", folder,
                       slot);
    }
  }
  StagingFolder staging(out);
  const Manifest& last = manifests.back();
  const FlatLayout layout = last.layout();
  Manifest average{.kind = CheckpointKind::kAverage,
                   .config = last.config,
                   .vocabulary_size = last.vocabulary_size,
                   .vocabulary_fingerprint = last.vocabulary_fingerprint,
                   .text = last.text};

  Progress progress("Averaging");
  const auto count = static_cast<double>(folders.size());
  std::vector<double> sums(layout.size());
  std::vector<float> weights;
  for (size_t i = 0; i < folders.size(); ++i) {
    progress.update(fmt::format("{} of {}", i, count), i / count);
    const std::vector<float> previous =
        std::exchange(weights, read_weights(folders[i], manifests[i], layout, slot));
    if (i > 0)
      check_related(folders[i - 1], folders[i], similarity(layout, previous, weights), guard);
    std::ranges::transform(sums, weights, sums.begin(), std::plus());
    average.text.target_lengths.add(manifests[i].text.target_lengths);
    average.averaged_steps.push_back(manifests[i].step);
  }
  std::ranges::transform(sums, weights.begin(), [&](double sum) { return sum / count; });
  average.step = std::ranges::max(average.averaged_steps);

  write_model(staging.path(), average, layout, weights, [&](const fs::path& folder) {
    std::vector<std::string> names;
    for (const FileRecord& file : last.vocabulary_files) {
      file.check_content(folders.back());
      write_file(folder / file.name, read_file(folders.back() / file.name));
      names.push_back(file.name);
    }
    return names;
  });
  staging.publish();
}

}  // namespace attend
