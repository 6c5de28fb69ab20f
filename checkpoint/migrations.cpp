#include "checkpoint/migrations.h"

#include <cmath>
#include <set>

#include "checkpoint/manifest.h"
#include "checkpoint/run_folder.h"

namespace attend {
namespace {

// The first release stored no state of early stopping, so it is rebuilt from the run's metrics.
Json stopping_from_metrics(const RunFolder& run, int64_t step) {
  std::vector<Json> validations = run.read_metrics();
  std::erase_if(validations,
                [&](Json& line) { return !line.contains("set") || line["step"] > step; });
  std::set<Json> sets, sets_at_step;
  for (Json& line : validations) {
    sets.insert(line["set"]);
    if (line["step"] == step) sets_at_step.insert(line["set"]);
  }
  StoppingState state{.is_validated = !sets.empty() && sets_at_step == sets};
  for (Json& line : validations) {
    if (line["set"] != validations.front()["set"] || (line["step"] == step && !state.is_validated))
      continue;
    state.count_validation(line["nll"].is_number() ? line["nll"].get<double>() : NAN);
  }
  return {{"lowest_valid_nll", state.lowest_valid_cost},
          {"stale_validations", state.stale_validations},
          {"validated", state.is_validated}};
}

}  // namespace

void migrate_manifest(Json& manifest, const std::filesystem::path& folder) {
  if (!manifest.contains("training")) return;
  Json& stopping = manifest["training"]["stopping"];
  if (stopping.is_null())
    stopping = stopping_from_metrics(RunFolder(folder / ".." / ".."), manifest.at("step"));
}

Shape shape_in_use(std::string_view name, Shape stored, const ModelConfig& model) {
  const bool has_target_rows = name.starts_with("embedding.") || name.starts_with("output.");
  if (has_target_rows && !stored.empty())
    stored[0] = std::min(stored[0], model.target_pieces.value_or(stored[0]));
  return stored;
}

}  // namespace attend
