#include "interop/import.h"

#include <fmt/ranges.h>

#include <set>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/utf8.h"
#include "data/fetch/unpack.h"
#include "data/text/byte_stream.h"
#include "data/text/compress.h"
#include "interop/fairseq/fairseq.h"
#include "interop/files/marian_items.h"
#include "interop/marian/marian.h"
#include "interop/own_names.h"
#include "interop/transformers/transformers.h"

namespace attend {
namespace {

std::string type_of_file(const fs::path& file) {
  return lower_case(file.extension().string());
}

// PyTorch's files and shortlists are named .bin too.
bool is_marian_bin(const fs::path& file) {
  if (type_of_file(file) != ".bin" || !fs::is_regular_file(file)) return false;
  return begins_like_marian_bin(open_file(file)->peek(sizeof(uint64_t)));
}

bool describes_itself(const fs::path& folder) {
  return fs::exists(folder / kMarianDecoderFile) || fs::exists(folder / "config.json") ||
         is_under_own_names(folder);
}

// Of the `contents` of the archive or folder `origin`, whose paths begin with `root`.
fs::path only_model_among(const std::vector<fs::path>& contents, const fs::path& root,
                          const fs::path& origin) {
  std::set<fs::path> models;
  for (const fs::path& file : contents) {
    const std::string type = type_of_file(file);
    if (describes_itself(file.parent_path())) {
      models.insert(file.parent_path());
    } else if (type == ".pt" || (type == ".npz" && type_of_file(file.stem()) != ".optimizer")) {
      models.insert(file);
    }
  }
  if (models.empty())  // a .bin beside an .npz is usually a rounded copy of it
    std::ranges::copy_if(contents, std::inserter(models, models.end()), is_marian_bin);
  if (models.size() == 1) return *models.begin();
  if (models.empty()) {
    throw InputError(
        "{} holds no model: it has no config.json, decoder.yml, .npz, .bin or .pt file", origin);
  }
  std::vector<std::string> names;
  names.reserve(models.size());
  for (const fs::path& model : models) names.push_back(model.lexically_relative(root));
  throw InputError("{} holds several models: {}give one of {}", origin,
                   fs::is_directory(origin) ? "" : "unpack it, and ", fmt::join(names, ", "));
}

WholeModel import_file(const fs::path& file, const VocabularyFiles& files) {
  if (is_marian_bin(file)) return import_marian(file, files);
  if (type_of_file(file) == ".bin") {
    throw InputError("{} is no model of Marian's. Of transformers' models give the folder", file);
  }
  if (is_named_as_compressed(file)) {
    throw InputError("{} is compressed, and no archive: unpack it and its vocabulary", file);
  }
  return type_of_file(file) == ".npz" ? import_marian(file, files) : import_fairseq(file, files);
}

WholeModel import_unpacked(const fs::path& path, const VocabularyFiles& files) {
  if (fs::is_regular_file(path)) return import_file(path, files);
  if (fs::exists(path / kMarianDecoderFile) && !fs::exists(path / "config.json")) {
    return import_marian(path, files);
  }
  if (!files.vocabularies.empty() || !files.segmenters.empty()) {
    throw InputError("--vocab and --segmenter are for an .npz or a checkpoint, and {} is a folder",
                     path);
  }
  return is_under_own_names(path) ? import_under_own_names(path)
                                  : import_from_transformers(path, files.guard);
}

}  // namespace

WholeModel import_model(const fs::path& path, const VocabularyFiles& files, const fs::path& out) {
  if (!fs::exists(path)) throw InputError("{} does not exist: give a model's file or folder", path);
  if (fs::is_directory(path) && !describes_itself(path)) {
    return import_unpacked(
        only_model_among(
            {fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied),
             {}},
            path, path),
        files);
  }
  if (!fs::is_regular_file(path) || !is_archive(path)) return import_unpacked(path, files);
  const StagingFolder scratch(StagingFolder::path_for(out).replace_extension("unpacked"));
  return import_unpacked(only_model_among(unpack_all(path, scratch.path()), scratch.path(), path),
                         files);
}

}  // namespace attend
