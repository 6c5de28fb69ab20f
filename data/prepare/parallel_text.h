#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "data/text/pair_reader.h"

namespace attend {

// Consecutive pairs, enough to be worth a thread.
struct TextChunk {
  struct Pair {
    uint32_t begin, middle, end;  // in `text`
    Flaw flaw;
  };
  int64_t first_line = 1;
  std::vector<Pair> pairs;
  std::string text;

  std::string_view sentence(const Pair& pair, Side side) const {
    return side == Side::kSource
               ? std::string_view(text).substr(pair.begin, pair.middle - pair.begin)
               : std::string_view(text).substr(pair.middle, pair.end - pair.middle);
  }
};

// A training corpus, read from start to end once or twice.
class ParallelText {
 public:
  explicit ParallelText(ParallelFiles files) : files_(std::move(files)) {}

  const ParallelFiles& files() const { return files_; }

  // If the text comes from a pipe, the next reading keeps it in `file` for the one after.
  void keep_for_second_reading(const std::filesystem::path& file);

  // Shows its progress under `label`.
  void read(const std::string& label, const std::function<void(TextChunk)>& take);

 private:
  ParallelFiles files_;
  std::optional<std::filesystem::path> copy_;
  bool is_copied_ = false;
};

}  // namespace attend
