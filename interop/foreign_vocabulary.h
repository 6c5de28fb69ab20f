#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/base/guard.h"
#include "interop/whole_model.h"

// Marian and fairseq have a vocabulary for each side, and up to three embedding tables.
namespace attend {

// The files that --vocab and --segmenter name. Each list has no file, one for both sides, or the
// source's and the target's.
struct VocabularyFiles {
  std::vector<std::string> vocabularies;
  std::vector<std::string> segmenters;
  Guard guard;  // refuses files that do not fit the model, unless --force
};

struct SideVocabulary : Vocabulary::Parts {
  std::filesystem::path file;

  // Reads a SentencePiece model (.spm), YAML or JSON with an id for each piece, or else a piece a
  // line.
  static SideVocabulary of_marian(const std::filesystem::path& file);
  // Reads "token count" lines, and puts fairseq's four special pieces before them.
  static SideVocabulary of_fairseq(const std::filesystem::path& file);

  // Drops the pieces past `size`, or appends pieces such as "(unused 7)" that no text has.
  void resize(int64_t size);
};

// Refuses `segmenter` if most of its pieces are missing from `pieces`. For the message, `file` is
// where the segmenter came from, and `table_file` where `pieces` came from.
void check_segmenter_fits(const Segmenter& segmenter, const std::filesystem::path& file,
                          std::span<const std::string> pieces,
                          const std::filesystem::path& table_file, Guard guard);

// The embedding tables and the output projection. Each is fp32 [its side's pieces, d_model], in the
// other program's order of channels. Tied tables have equal values.
struct ForeignTables {
  at::Tensor source;
  at::Tensor target;
  at::Tensor output;
  at::Tensor output_bias;  // [pieces]; may be undefined
};

// Returns the model made of `layers` and `tables`. It sets model.tied_embeddings and
// model.output_bias in `config` by the tables' values.
WholeModel assemble_model(Config config, NamedTensors layers, const ForeignTables& tables,
                          BothSides<SideVocabulary> sides, const VocabularyFiles& files);

}  // namespace attend
