#include "interop/marian/neighbours.h"

#include "core/base/files.h"
#include "core/base/log.h"
#include "core/config/yaml_file.h"
#include "interop/bergamot/bergamot.h"
#include "interop/marian/marian.h"
#include "interop/marian/options.h"

namespace attend::marian {
namespace {

// The paths in a decoder.yml are often those of the machine that trained it.
std::vector<std::string> files_named_in(const fs::path& decoder_file, const std::string& key) {
  const fs::path folder = decoder_file.parent_path();
  std::vector<std::string> files =
      MarianOptions(read_file(decoder_file, kMostYamlBytes), decoder_file).list(key);
  for (std::string& file : files) {
    const fs::path beside = folder / fs::path(file).filename();
    file = fs::exists(folder / file) || !fs::exists(beside) ? folder / file : beside;
  }
  return files;
}

std::vector<fs::path> files_like(const fs::path& folder, std::string_view start,
                                 std::string_view end) {
  std::vector<fs::path> found;
  for (const fs::path& file : fs::directory_iterator(folder / ".")) {
    const std::string name = file.filename();
    if (name.starts_with(start) && name.ends_with(end)) found.push_back(folder / name);
  }
  return found;
}

std::optional<fs::path> only_file_like(const fs::path& folder, std::string_view start,
                                       std::string_view end) {
  const std::vector<fs::path> found = files_like(folder, start, end);
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

// Such as vocab.enes.spm, or srcvocab.enja.spm and trgvocab.enja.spm.
std::vector<std::string> mozillas_vocabularies(const fs::path& folder) {
  if (const auto joint = only_file_like(folder, "vocab", ".spm")) return {*joint};
  const auto source = only_file_like(folder, "srcvocab", ".spm");
  const auto target = only_file_like(folder, "trgvocab", ".spm");
  if (source && target) return {*source, *target};
  return {};
}

}  // namespace

fs::path only_model_in(const fs::path& folder) {
  const std::vector<std::string> models = files_named_in(folder / kMarianDecoderFile, "models");
  if (models.size() == 1) return models.front();
  throw InputError("{} names {} models: give one .npz file", folder / kMarianDecoderFile,
                   models.size());
}

void find_vocabularies(const fs::path& model, VocabularyFiles& files) {
  const fs::path folder = model.parent_path();
  for (const fs::path& decoder_file :
       {fs::path(model) += ".decoder.yml", folder / kMarianDecoderFile,
        folder / bergamot::kConfigFile}) {
    if (files.vocabularies.empty() && fs::exists(decoder_file))
      files.vocabularies = files_named_in(decoder_file, "vocabs");
  }
  if (files.vocabularies.empty() && model.extension() == ".bin")
    files.vocabularies = mozillas_vocabularies(folder);
  if (files.vocabularies.empty()) {
    throw InputError("{} has no decoder.yml beside it: give its vocabulary with --vocab", model);
  }
  const fs::path source = folder / "source.spm";
  const fs::path target = folder / "target.spm";
  if (!files.segmenters.empty() || files.vocabularies.front().ends_with(".spm") ||
      !fs::exists(source))
    return;
  if (!fs::exists(target) && files.vocabularies.front() != files.vocabularies.back()) {
    throw InputError("{} has source.spm beside it and no target.spm: name both with --segmenter",
                     model);
  }
  files.segmenters = {source, fs::exists(target) ? target : source};
}

std::optional<fs::path> find_shortlist(const fs::path& model) {
  std::optional<fs::path> found = only_file_like(model.parent_path(), "lex", ".bin");
  if (!found && !files_like(model.parent_path(), "lex", "").empty()) {
    log::warn("no shortlist is imported: it must be the only lex*.bin beside {}, and unpacked",
              model);
  }
  return found;
}

}  // namespace attend::marian
