#include "checkpoint/model_files.h"
#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "interop/marian.h"
#include "interop/marian_npz.h"
#include "interop/own_names.h"
#include "launcher/commands/commands.h"

namespace attend {
namespace {

struct ExportArguments {
  std::string model;
  std::string out;
  std::string format = "transformers";
};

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

}  // namespace

Action define_export(CLI::App& command) {
  command.description("Writes a model for transformers, CTranslate2 or Marian.");
  command.footer("Example:\n  attend export model --out marian-model");
  const auto arguments = std::make_shared<ExportArguments>();
  command.add_option("model", arguments->model, "A checkpoint, an averaged model or a run")
      ->required();
  command.add_option("--out", arguments->out, "A new folder")->required()->option_text("DIR");
  command
      .add_option(
          "--format", arguments->format,
          "transformers (the default): a MarianMTModel, or with pre-norm a Pegasus; marian: only "
          "the first; marian-npz: for Marian itself; safetensors: any model, under attend's names")
      ->check(CLI::IsMember({"transformers", "marian", "marian-npz", "safetensors"}))
      ->option_text("FORMAT");

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
