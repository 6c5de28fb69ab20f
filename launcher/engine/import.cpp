#include "interop/import.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "launcher/engine/commands.h"

namespace attend {

int run(const ImportArguments& arguments) {
  const auto& [folder, out, vocabularies, segmenters, guard] = arguments;
  StagingFolder staging(out);
  const WholeModel model = import_model(folder, {vocabularies, segmenters, guard}, out);
  model.write(staging.path(), folder);
  staging.publish();
  if (model.config.model.pad_token == PadToken::kStart) {
    log::info("The decoder starts from the embedding of <pad>, as in transformers: it is not zero");
  }
  if (model.vocabularies.source().is_pre_split()) {
    log::info("It has no SentencePiece model, so its text must be split as it was in training");
  }
  log::info("Imported {} into {}", folder, out);
  return kDone;
}

}  // namespace attend
