#include "data/vocabulary/learn_bpe.h"

#include <sentencepiece_trainer.h>

#include <algorithm>
#include <charconv>

#include "core/base/errors.h"
#include "core/base/log.h"
#include "core/base/random.h"
#include "data/text/utf8.h"

namespace attend {
namespace {

// SentencePiece picks among equally frequent merges in the order of a hash table, which in some
// builds changes from run to run. Weights that differ by under 0.1% leave it no such ties.
// Each line becomes "text<TAB>weight".
void add_tie_breaking_weights(std::vector<std::string>& lines) {
  constexpr uint64_t kWeight = 1 << 28;
  Random random(derive_key("vocabulary weights", {}));
  for (std::string& line : lines) {
    std::ranges::replace(line, '\t', ' ');
    line = fmt::format("{}\t{}", line, kWeight + random.below(kWeight / 1024));
  }
}

// SentencePiece has no code for a size that is too small, only "... required_chars. 100 vs 321."
[[noreturn]] void explain_failure(std::string_view message, int64_t size) {
  constexpr std::string_view kBeforeMinimum = " vs ";
  const size_t at = message.find(kBeforeMinimum, message.find("smaller than required_chars"));
  if (at == std::string_view::npos) {
    throw InputError("cannot learn a vocabulary from the training text: {}", message);
  }
  int64_t minimum = 0;
  std::from_chars(&message[at] + kBeforeMinimum.size(), message.data() + message.size(), minimum);
  throw InputError(
      "--vocab-size is {}, but the characters of this text, the 256 bytes and the special tokens "
      "need {} pieces: ask for at least that many",
      size, minimum);
}

Segmenter train(const std::vector<std::string>& weighted_lines, int64_t size) {
  // All of these are stored in the model, so none may be a path or depend on the machine.
  const std::unordered_map<std::string, std::string> settings{
      {"model_type", "bpe"},
      {"input_format", "tsv"},
      {"vocab_size", std::to_string(size)},
      {"hard_vocab_limit", "false"},
      {"byte_fallback", "true"},
      {"character_coverage", "0.9999"},  // the stray scripts of web text get bytes, not pieces
      {"eos_id", "0"},
      {"unk_id", "1"},
      {"bos_id", "-1"},
      {"pad_id", "-1"}};
  silence_sentencepiece();
  std::string model;
  const auto status = sentencepiece::SentencePieceTrainer::Train(settings, weighted_lines, &model);
  if (!status.ok()) explain_failure(status.message(), size);
  return {std::move(model), "the learned model"};
}

// Once every word is one piece, SentencePiece fills up with merges that no longer occur, in an
// order that changes from run to run. They are the merges after the last that the text uses.
int64_t count_idle_merges(const Segmenter& segmenter,
                          const std::vector<std::string>& weighted_lines) {
  // By id: the special tokens and bytes, the merges in the order learned, the single characters.
  constexpr int kLastByte = 2 + 255;
  const auto is_one_character = [](const std::string& piece) {
    return utf8_prefix(piece, piece.size() - 1).empty();
  };
  const std::vector<std::string> pieces = segmenter.pieces();
  const int64_t last_merge = std::ranges::find_if(pieces, is_one_character) - pieces.begin() - 1;
  int last_used = kLastByte;
  for (const std::string_view line : weighted_lines) {
    if (last_used == last_merge) break;
    for (const int id : segmenter.split(line.substr(0, line.find('\t')))) {
      if (id <= last_merge) last_used = std::max(last_used, id);
    }
  }
  return last_merge - last_used;
}

}  // namespace

void PairSample::offer(std::string_view source, std::string_view target) {  // into a reservoir
  // Only the start of a longer line is learned from, which bounds the memory of the sample.
  constexpr size_t kMostBytesPerLine = 2048;
  const uint64_t slot = offered_ < most_pairs_ ? offered_ : random_.below(offered_ + 1);
  if (offered_++ < most_pairs_) lines_.resize(2 * offered_);
  if (slot >= most_pairs_) return;
  lines_[2 * slot] = std::string(utf8_prefix(source, kMostBytesPerLine));
  lines_[2 * slot + 1] = std::string(utf8_prefix(target, kMostBytesPerLine));
}

Segmenter learn_bpe(std::vector<std::string> lines, int64_t size) {
  if (lines.empty()) {
    throw InputError("no training pairs are left: none has UTF-8 text on both sides");
  }
  log::info("Learning {} pieces from {} pairs", size, lines.size() / 2);
  add_tie_breaking_weights(lines);

  Segmenter segmenter = train(lines, size);
  if (const int64_t idle = count_idle_merges(segmenter, lines); idle > 0) {
    segmenter = train(lines, std::ssize(segmenter.pieces()) - idle);
  }
  if (const int64_t learned = std::ssize(segmenter.pieces()); learned < size) {
    log::info("The text yields only {} pieces, so the vocabulary size is lowered from {}", learned,
              size);
  }
  return segmenter;
}

}  // namespace attend
