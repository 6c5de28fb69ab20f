#pragma once

#include <optional>
#include <string>

#include "data/side.h"
#include "data/text/sentence_reader.h"

namespace attend {

using TextPair = BothSides<std::string>;

// Line n of one file translates line n of the other. Without a target, the source holds both sides:
// it is tab-separated, or a WMT XML file.
struct ParallelFiles : BothSides<std::string> {
  std::optional<BothSides<int64_t>> columns;  // from 1; without them there must be just two

  bool operator==(const ParallelFiles&) const = default;
  std::string name() const { return target.empty() ? source : source + " and " + target; }
};

class PairReader {
 public:
  explicit PairReader(const ParallelFiles& files);

  // False after the last pair. Throws an InputError if one file has text after the other's end.
  bool next(TextPair& pair);
  Flaw flaw() const { return flaw_; }  // of that pair

  int64_t pairs_read() const { return source_.lines_read(); }
  std::optional<double> fraction_read() const { return source_.fraction_read(); }

 private:
  bool next_from_two_files(TextPair& pair);
  bool next_from_columns(TextPair& pair);
  void judge_columns() const;

  SentenceReader source_;
  std::optional<SentenceReader> target_;
  std::optional<BothSides<int64_t>> columns_;
  Flaw flaw_ = Flaw::kNone;

  std::string row_;
  std::vector<std::string_view> fields_;
  int64_t usual_fields_ = 0;  // two, or with `columns_` as many as the first row has
  int64_t quoted_rows_ = 0;
  int64_t bad_rows_ = 0;
  std::string first_bad_row_;  // "line 7 has 3"
};

}  // namespace attend
