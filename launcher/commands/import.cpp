#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/config/settings.h"
#include "interop/fairseq.h"
#include "interop/marian.h"
#include "interop/marian_npz.h"
#include "interop/own_names.h"
#include "launcher/commands/commands.h"

namespace attend {
namespace {

struct ImportArguments {
  std::string folder;
  std::string out;
  VocabularyFiles files;
};

WholeModel read_foreign(const fs::path& path, const VocabularyFiles& files) {
  if (fs::is_regular_file(path)) {
    const std::string type = lower_case(path.extension().string());
    if (type == ".bin") {
      throw InputError("{}: of Marian's models give the .npz, and of transformers' the folder",
                       path);
    }
    return type == ".npz" ? import_marian_npz(path, files) : import_fairseq(path, files);
  }
  if (!fs::exists(path)) throw InputError("{} does not exist: give a model's file or folder", path);
  if (fs::exists(path / kMarianDecoderFile) && !fs::exists(path / "config.json")) {
    return import_marian_npz(path, files);
  }
  if (!files.vocabularies.empty() || !files.segmenters.empty()) {
    throw InputError("--vocab and --segmenter are for an .npz or a checkpoint, and {} is a folder",
                     path);
  }
  return is_under_own_names(path) ? import_under_own_names(path) : import_marian(path);
}

int run(const ImportArguments& arguments) {
  const auto& [folder, out, files] = arguments;
  StagingFolder staging(out);
  const WholeModel model = read_foreign(folder, files);
  model.write(staging.path(), folder);
  staging.publish();
  if (model.config.model.pad_token == PadToken::kStart) {
    log::info("The decoder starts from the embedding of <pad>, as in transformers: it is not zero");
  }
  if (model.vocabulary.is_pre_split()) {
    log::info("It has no SentencePiece model, so its text must be split as it was in training");
  }
  log::info("Imported {} into {}", folder, out);
  return kDone;
}

}  // namespace

Action define_import(CLI::App& command) {
  command.description("Reads a model of Marian, fairseq or transformers.");
  command.footer("Example:\n  attend import opus-mt-en-de --out model");
  const auto arguments = std::make_shared<ImportArguments>();
  command
      .add_option("model", arguments->folder,
                  "Marian's .npz, fairseq's .pt, or a folder: of OPUS-MT, of transformers or of "
                  "attend export")
      ->required();
  command
      .add_option("--vocab", arguments->files.vocabularies,
                  "Marian's vocabularies or fairseq's dictionaries; by default those beside it")
      ->expected(1, 2)
      ->option_text("SRC [TGT]");
  command
      .add_option(
          "--segmenter", arguments->files.segmenters,
          "The SentencePiece models that its text was split with, so that it takes plain text")
      ->expected(1, 2)
      ->option_text("SRC [TGT]");
  command.add_option("--out", arguments->out, "A new folder for the model")
      ->required()
      ->option_text("MODEL");

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
