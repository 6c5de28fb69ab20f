#include "checkpoint/model_files.h"
#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "interop/marian.h"
#include "interop/marian_npz.h"
#include "interop/own_names.h"
#include "launcher/engine/commands.h"

namespace attend {

int run(const ExportArguments& arguments) {
  const auto& [model, out, format] = arguments;
  const fs::path folder = find_model(model);
  StagingFolder staging(out);
  const auto write = format == "transformers" ? export_for_transformers
                     : format == "marian"     ? export_marian
                     : format == "marian-npz" ? export_marian_npz
                                              : export_under_own_names;
  write(WholeModel::read(folder), staging.path());
  staging.publish();
  log::info("Exported {} into {}", folder, out);
  return kDone;
}

}  // namespace attend
