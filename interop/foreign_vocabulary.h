#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "core/base/guard.h"
#include "interop/whole_model.h"

// Marian and fairseq have a vocabulary for each side, and up to three embedding tables.
namespace attend {

// What --vocab and --segmenter name: none, one for both sides, or the source's and the target's.
struct VocabularyFiles {
  std::vector<std::string> vocabularies;
  std::vector<std::string> segmenters;
  Guard guard;  // against those that do not fit
};

struct SideVocabulary : Vocabulary::Parts {
  std::filesystem::path file;

  // A SentencePiece model (.spm), YAML or JSON with an id for each piece, or else a piece a line.
  static SideVocabulary of_marian(const std::filesystem::path& file);
  static SideVocabulary of_fairseq(const std::filesystem::path& file);

  // Cuts it, or fills it up with pieces that no text has.
  void resize(int64_t size);
};

// Refuses a SentencePiece model, from `file`, if `pieces`, from `table_file`, lack most of its own.
void check_segmenter_fits(const Segmenter& segmenter, const std::filesystem::path& file,
                          std::span<const std::string> pieces,
                          const std::filesystem::path& table_file, Guard guard);

// Each is fp32 [its side's pieces, d_model], in their order of channels. Tied ones are equal.
struct ForeignTables {
  at::Tensor source;
  at::Tensor target;
  at::Tensor output;
  at::Tensor output_bias;  // [pieces]; may be undefined
};

// Adds the tables to `layers`, and what they say to `config`.
WholeModel assemble_model(Config config, NamedTensors layers, const ForeignTables& tables,
                          BothSides<SideVocabulary> sides, const VocabularyFiles& files);

}  // namespace attend
