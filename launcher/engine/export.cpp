#include "interop/export.h"
#include "checkpoint/model_files.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "launcher/engine/commands.h"

namespace attend {

int run(const ExportArguments& arguments) {
  const auto& [model, out, format, is_int8, guard] = arguments;
  const fs::path folder = find_model(model);
  StagingFolder staging(out);
  const std::string written =
      export_model(WholeModel::read(folder), staging.path(), {format, is_int8, guard});
  staging.publish();
  log::info("Exported {} into {}, in the format {}", folder, out, written);
  return kDone;
}

}  // namespace attend
