#include "data/vocabulary/learn_segmenter.h"

#include <sentencepiece_trainer.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "core/base/arithmetic.h"
#include "core/base/errors.h"
#include "core/base/log.h"
#include "core/base/random.h"
#include "core/base/utf8.h"
#include "data/vocabulary/nfc_rules.h"
#include "data/vocabulary/vocabulary.h"

namespace attend {
namespace {

constexpr int kSpecialAndBytePieces = 2 + 256;
constexpr double kUsualCoverage = 0.9999;

bool is_one_character(const std::string& piece) {
  return utf8_prefix(piece, piece.size() - 1).empty();
}

// How many different characters, the most frequent first, make up the share `coverage` of the text.
class CharacterCounts {
 public:
  explicit CharacterCounts(const std::vector<std::string>& lines) : running_sums_(0x110000) {
    for (std::string_view line : lines) {
      while (!line.empty()) ++running_sums_[take_character(line)];
    }
    const auto absent =
        std::ranges::partition(running_sums_, [](int64_t count) { return count > 0; });
    std::sort(running_sums_.begin(), absent.begin(), std::greater());
    std::partial_sum(running_sums_.begin(), running_sums_.end(), running_sums_.begin());
  }

  int64_t covering(double coverage) const {
    return std::ranges::lower_bound(running_sums_, coverage * running_sums_.back()) -
           running_sums_.begin() + 1;
  }

 private:
  std::vector<int64_t> running_sums_;
};

// The stray scripts of web text get bytes, not pieces. Chinese and Japanese have thousands of
// rare characters, and where those would crowd the vocabulary more of them get bytes.
double default_coverage(const CharacterCounts& characters, int64_t size) {
  constexpr double kForLargeScripts = 0.9995;
  const int64_t affordable = std::max<int64_t>(size / 4, 1000);
  return characters.covering(kUsualCoverage) > affordable ? kForLargeScripts : kUsualCoverage;
}

// The size at which single characters leave two thirds of the pieces to words and their parts.
int64_t size_with_room_beside(int64_t characters) {
  return kSpecialAndBytePieces + 3 * characters;
}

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
      "need {} pieces: ask for at least that many, or lower --character-coverage",
      size, minimum);
}

Segmenter train(const std::vector<std::string>& lines, int64_t size,
                const LearningOptions& options) {
  const bool is_bpe = options.type == SegmenterType::kBpe;
  // All of these are stored in the model, so none may be a path or depend on the machine.
  std::unordered_map<std::string, std::string> settings{
      {"model_type", is_bpe ? "bpe" : "unigram"},
      {"input_format", is_bpe ? "tsv" : "text"},
      {"vocab_size", std::to_string(size)},
      {"hard_vocab_limit", "false"},
      {"byte_fallback", "true"},
      {"split_digits", "true"},  // a model copies a number better digit by digit
      {"character_coverage", fmt::to_string(*options.character_coverage)},
      {"eos_id", "0"},
      {"unk_id", "1"},
      {"bos_id", "-1"},
      {"pad_id", "-1"}};
  if (options.normalization == Normalization::kNfc) {
    settings["normalization_rule_name"] = "identity";  // the lines have been through NfcRules
  }
  silence_sentencepiece();
  std::string model;
  const auto status = sentencepiece::SentencePieceTrainer::Train(settings, lines, &model);
  if (!status.ok()) explain_failure(status.message(), size);
  return {std::move(model), "the learned model"};
}

// Once every word is one piece, SentencePiece fills up with merges that no longer occur, in an
// order that changes from run to run. They are the merges after the last that the text uses.
int64_t count_idle_merges(const Segmenter& segmenter,
                          const std::vector<std::string>& weighted_lines) {
  // By id: the special tokens and bytes, the merges in the order learned, the single characters.
  const std::vector<std::string> pieces = segmenter.pieces();
  const int64_t last_merge = std::ranges::find_if(pieces, is_one_character) - pieces.begin() - 1;
  int last_used = kSpecialAndBytePieces - 1;
  for (const std::string_view line : weighted_lines) {
    if (last_used == last_merge) break;
    for (const int id : segmenter.split(line.substr(0, line.find('\t')))) {
      if (id <= last_merge) last_used = std::max(last_used, id);
    }
  }
  return last_merge - last_used;
}

Segmenter train_bpe(std::vector<std::string> lines, int64_t size, const LearningOptions& options) {
  add_tie_breaking_weights(lines);
  const Segmenter segmenter = train(lines, size, options);
  const int64_t idle = count_idle_merges(segmenter, lines);
  return idle > 0 ? train(lines, std::ssize(segmenter.pieces()) - idle, options) : segmenter;
}

void report_on_size(const std::vector<std::string>& pieces, int64_t size) {
  const int64_t characters = std::ranges::count_if(pieces, is_one_character);
  const int64_t longer = std::ssize(pieces) - kSpecialAndBytePieces - characters;
  if (std::ssize(pieces) < size) {
    log::info("The text yields only {} pieces, so the vocabulary size is lowered from {}",
              pieces.size(), size);
  } else if (characters > longer) {
    log::warn(
        "single characters starve the vocabulary: they take {} of its {} pieces, and leave {} for "
        "words and their parts.\n  Raise --vocab-size to {} or more, or lower --character-coverage",
        characters, size, longer, size_with_room_beside(characters));
  }
}

}  // namespace

// Eight times the text gets about twice the pieces.
int64_t pieces_for(int64_t bytes) {
  constexpr double kBytesOfWmt14 = 1.4e9;
  constexpr double kExponent = 0.3;
  const double pieces = kPapersPieces * std::pow(bytes / kBytesOfWmt14, kExponent);
  return std::min(round_up(std::llround(pieces) + 1, 500), kPapersPieces);
}

Segmenter learn_segmenter(std::vector<std::string> lines, int64_t size,
                          const LearningOptions& options) {
  if (lines.empty()) {
    throw InputError("no training pairs are left: none has UTF-8 text on both sides");
  }
  LearningOptions settled = options;
  std::optional<NfcRules> rules;
  if (options.normalization == Normalization::kNfc) {
    rules.emplace();
    for (std::string& line : lines) line = rules->apply(line);
  }
  const CharacterCounts characters(lines);
  const double coverage = options.character_coverage.value_or(
      rules ? default_coverage(characters, size) : kUsualCoverage);
  settled.character_coverage = coverage;
  if (options.may_grow) size = std::max(size, size_with_room_beside(characters.covering(coverage)));
  log::info("Learning {} pieces from {} sentences", size, lines.size());

  const Segmenter segmenter = options.type == SegmenterType::kBpe
                                  ? train_bpe(std::move(lines), size, settled)
                                  : train(lines, size, settled);
  report_on_size(segmenter.pieces(), size);
  return rules ? Segmenter(rules->added_to(segmenter.model()), "the learned model") : segmenter;
}

}  // namespace attend
