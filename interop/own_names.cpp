#include "interop/own_names.h"

#include "checkpoint/migrations.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/config/config_file.h"
#include "interop/files/safetensors.h"

namespace attend {
namespace {

constexpr FileFormat kExportFormat{"attend-export", 1};
constexpr const char* kExportFile = "attend.json";

}  // namespace

void export_under_own_names(const WholeModel& model, const fs::path& folder) {
  write_safetensors(folder / kSafetensorsFile, model.weights);
  model.vocabularies.save(folder);
  if (model.shortlist) model.shortlist->save(folder);
  Json json{{"config", config_to_json(model.config)}};
  model.text.write_to(json);
  write_file(folder / kExportFile, to_text(kExportFormat.stamp(json)));
}

bool is_under_own_names(const fs::path& folder) {
  return fs::exists(folder / kExportFile);
}

WholeModel import_under_own_names(const fs::path& folder) {
  const fs::path file = folder / kExportFile;
  return read_json_file(file, kExportFormat, [&](const Json& json) {
    WholeModel model{config_from_json(json.at("config"), file), Vocabularies::load(folder),
                     read_safetensors(folder / kSafetensorsFile), TextProfile::read_from(json)};
    for (auto& [name, tensor] : model.weights) {
      if (tensor.dim() > 0)
        tensor =
            tensor.slice(0, 0, shape_in_use(name, tensor.sizes().vec(), model.config.model)[0]);
    }
    if (const fs::path shortlist = folder / Shortlist::kFile; fs::exists(shortlist))
      model.shortlist = Shortlist::read(shortlist, model.vocabularies);
    return model;
  });
}

}  // namespace attend
