#pragma once

#include <map>
#include <optional>
#include <string>

#include "data/pairs/pair_source.h"

namespace attend {

enum class PairFormat { kTsv, kCsv, kJsonLines, kTmx };

// By the names that --format and file extensions have for them.
const std::map<std::string, PairFormat>& pair_formats();

// Line n of one file translates line n of the other. Without a target, the source holds both sides.
struct ParallelFiles : BothSides<std::string> {
  Columns columns;
  std::optional<PairFormat> format;  // else by its extension, or else WMT's XML or tab-separated
  TextForm form = TextForm::kAny;    // with kPlain, two files may also look like tables

  bool operator==(const ParallelFiles&) const = default;
  std::string name() const { return target.empty() ? source : source + " and " + target; }
  std::optional<PairFormat> stated_format() const;  // of one file: `format`, or its extension's
};

class PairReader {
 public:
  explicit PairReader(const ParallelFiles& files);

  // False after the last pair. No sentence holds a line feed. Throws an InputError if the files are
  // not of their format, or one has text after the other's end.
  bool next(TextPair& pair);
  Flaw flaw() const { return last_.flaw; }  // of that pair
  int64_t line() const { return last_.line; }

  std::optional<double> fraction_read() const { return source_->fraction_read(); }

 private:
  PairSourcePtr source_;
  PairAsRead last_;
};

}  // namespace attend
