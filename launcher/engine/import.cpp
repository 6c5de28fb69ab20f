#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/log.h"
#include "core/config/settings.h"
#include "interop/fairseq.h"
#include "interop/marian.h"
#include "interop/marian_npz.h"
#include "interop/own_names.h"
#include "launcher/engine/commands.h"

namespace attend {
namespace {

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

}  // namespace

int run(const ImportArguments& arguments) {
  const auto& [folder, out, vocabularies, segmenters] = arguments;
  StagingFolder staging(out);
  const WholeModel model = read_foreign(folder, {vocabularies, segmenters});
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

}  // namespace attend
