#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "interop/marian.h"
#include "interop/own_names.h"
#include "launcher/commands/commands.h"

namespace attend {
namespace {

struct ImportArguments {
  std::string folder;
  std::string out;
};

int run(const ImportArguments& arguments) {
  const auto& [folder, out] = arguments;
  StagingFolder staging(out);
  const WholeModel model =
      is_under_own_names(folder) ? import_under_own_names(folder) : import_marian(folder);
  model.write(staging.path(), folder);
  staging.publish();
  if (model.config.model.pad_token == PadToken::kStart) {
    log::info("The decoder starts from the embedding of <pad>, as in transformers: it is not zero");
  }
  log::info("Imported {} into {}", folder, out);
  return kDone;
}

}  // namespace

Action define_import(CLI::App& command) {
  command.description("Reads an OPUS-MT or other MarianMTModel folder.");
  command.footer("Example:\n  attend import opus-mt-en-de --out model");
  const auto arguments = std::make_shared<ImportArguments>();
  command.add_option("folder", arguments->folder, "As transformers saves it, or attend export")
      ->required();
  command.add_option("--out", arguments->out, "A new folder for the model")
      ->required()
      ->option_text("MODEL");

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
