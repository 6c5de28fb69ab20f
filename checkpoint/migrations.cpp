#include "checkpoint/migrations.h"

#include <cmath>

#include "checkpoint/manifest.h"
#include "checkpoint/run_folder.h"

namespace attend {
namespace {

// The first release stored no state of early stopping, so it is rebuilt from the run's metrics.
Json stopping_from_metrics(const RunFolder& run, int64_t step) {
  StoppingState state;
  Json first_set;
  for (Json& line : run.read_metrics()) {
    if (!line.contains("set") || line["step"] > step) continue;
    if (first_set.is_null()) first_set = line["set"];
    if (line["set"] != first_set) continue;
    state.count_validation(line["nll"].is_number() ? line["nll"].get<double>() : NAN);
    state.is_validated = line["step"] == step;
  }
  return {{"lowest_valid_cost", state.lowest_valid_cost},
          {"stale_validations", state.stale_validations},
          {"validated", state.is_validated}};
}

}  // namespace

void migrate_manifest(Json& manifest, const std::filesystem::path& folder) {
  if (!manifest.contains("training")) return;
  Json& stopping = manifest["training"]["stopping"];
  if (stopping.is_null()) {
    stopping = stopping_from_metrics(RunFolder(folder / ".." / ".."), manifest.at("step"));
  } else if (!stopping.contains("lowest_valid_cost")) {
    const Json score = stopping.value("highest_valid_score", Json());
    const Json nll = stopping.at("lowest_valid_nll");
    stopping["lowest_valid_cost"] = score.is_number() ? Json(-score.get<double>()) : nll;
  }
}

Shape shape_in_use(std::string_view name, Shape stored, const ModelConfig& model) {
  const bool has_target_rows = name.starts_with("embedding.") || name.starts_with("output.");
  if (has_target_rows && !stored.empty())
    stored[0] = std::min(stored[0], model.target_pieces.value_or(stored[0]));
  return stored;
}

}  // namespace attend
