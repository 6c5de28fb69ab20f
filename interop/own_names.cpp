#include "interop/own_names.h"

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/config/config_file.h"
#include "interop/safetensors.h"

namespace attend {
namespace {

constexpr FileFormat kExportFormat{"attend-export", 1};
constexpr const char* kExportFile = "attend.json";

}  // namespace

void export_under_own_names(const WholeModel& model, const fs::path& folder) {
  write_safetensors(folder / kSafetensorsFile, model.weights);
  model.vocabulary.save(folder);
  Json json{{"config", config_to_json(model.config)}, {"target_lengths", model.target_lengths}};
  if (model.tags) json["tags"] = *model.tags;
  if (model.sources.longest > 0) json["sources"] = model.sources;
  write_file(folder / kExportFile, to_text(kExportFormat.stamp(json)));
}

bool is_under_own_names(const fs::path& folder) {
  return fs::exists(folder / kExportFile);
}

WholeModel import_under_own_names(const fs::path& folder) {
  const fs::path file = folder / kExportFile;
  return read_json_file(file, kExportFormat, [&](const Json& json) -> WholeModel {
    return {config_from_json(json.at("config"), file),
            Vocabulary::load(folder),
            read_safetensors(folder / kSafetensorsFile),
            json.value("target_lengths", TargetLengths{}),
            json.contains("tags") ? std::optional(json["tags"].get<SourceTags>()) : std::nullopt,
            json.value("sources", SourceProfile{})};
  });
}

}  // namespace attend
