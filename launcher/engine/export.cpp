#include "checkpoint/model_files.h"
#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "interop/marian/marian.h"
#include "interop/own_names.h"
#include "interop/transformers/transformers.h"
#include "launcher/engine/commands.h"

namespace attend {

int run(const ExportArguments& arguments) {
  const auto& [model, out, format, guard] = arguments;
  const fs::path folder = find_model(model);
  StagingFolder staging(out);
  const WholeModel whole = WholeModel::read(folder);
  if (format == "safetensors") {
    export_under_own_names(whole, staging.path());
  } else {
    const auto write = format == "transformers" ? export_for_transformers
                       : format == "marian"     ? export_as_marian_mt_model
                                                : export_marian_npz;
    if (!whole.vocabularies.source().parts().replacements.empty()) {
      log::warn(
          "the export does not map ’ “ ” and the like to ASCII: as with the original, run its "
          "preprocess.sh first");
    }
    write(whole, staging.path(), guard);
  }
  staging.publish();
  log::info("Exported {} into {}", folder, out);
  return kDone;
}

}  // namespace attend
