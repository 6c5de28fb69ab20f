#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/noise/corpus_rules.h"
#include "data/prepare/labelled_files.h"
#include "data/prepare/tag_finder.h"

namespace attend {

// Consecutive pairs, enough to be worth a thread.
struct TextChunk {
  struct Pair {
    uint32_t begin, middle, end;  // source is text[begin, middle), target text[middle, end)
    Flaw flaw;
    bool is_held_out = false;
    int64_t line = 0;
  };
  std::vector<Pair> pairs;
  std::string text;

  std::string_view sentence(const Pair& pair, Side side) const {
    return side == Side::kSource
               ? std::string_view(text).substr(pair.begin, pair.middle - pair.begin)
               : std::string_view(text).substr(pair.middle, pair.end - pair.middle);
  }
  SentencePair sentences(const Pair& pair) const {
    return {sentence(pair, Side::kSource), sentence(pair, Side::kTarget)};
  }
};

// A training corpus, read from start to end, once or several times.
class ParallelText {
 public:
  using PairTest = std::function<bool(std::string_view source, std::string_view target)>;

  // Text from a pipe is kept in the file `copy` from one reading to the next.
  ParallelText(LabelledFiles text, std::filesystem::path copy);

  const ParallelFiles& files() const { return files_; }
  const Labels& labels() const { return labels_; }
  bool keeps_noise() const { return keeps_noise_; }

  // The first reading surveys the text: it finds the tags, and learns the rules from a sample. This
  // reads the text through, unless that has happened.
  void survey();
  // These three need the survey.
  std::vector<std::string> tags_in_text() const { return tag_finder_.tags(); }
  const CorpusRules& rules() const { return rules_.value(); }
  bool drops_as_noise(const SentencePair& pair) const;

  // Later readings mark the pairs that pass this test.
  void hold_out(PairTest test) { is_held_out_ = std::move(test); }

  // Passes the whole corpus to `take`, a chunk at a time, and shows its progress under `label`. The
  // last reading, which follows the survey, removes the copy of a pipe.
  enum class Reading { kNotLast, kLast };
  void read(Reading reading, const std::string& label, const std::function<void(TextChunk)>& take);

 private:
  ParallelFiles files_;
  Labels labels_;
  bool keeps_noise_;
  std::optional<std::filesystem::path> copy_;  // of a pipe
  TagFinder tag_finder_;
  std::optional<CorpusRules> rules_;  // once the text has been read
  PairTest is_held_out_;
};

// Throws an InputError for a file that cannot be read, or a pipe that is given twice. A mistyped
// name should not wait for the files before it to be read.
void check_inputs(std::span<const ParallelFiles> texts);

// Reads the corpora through, and passes on each pair that has two sides and is not held out.
void for_each_usable_pair(std::span<ParallelText> corpora, std::string_view activity,
                          const std::function<void(std::string_view, std::string_view)>& take);

// The tags in the text of all corpora, sorted. They must have been surveyed.
std::vector<std::string> tags_in_text(std::span<const ParallelText> corpora);

}  // namespace attend
