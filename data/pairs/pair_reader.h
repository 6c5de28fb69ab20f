#pragma once

#include <map>
#include <optional>
#include <string>

#include "data/pairs/pair_source.h"

namespace attend {

// By the names that --format and file extensions have for them.
const std::map<std::string, PairFormat>& pair_formats();

// The paths of parallel text: line n of `source` translates line n of `target`. If `target` is
// empty, the file `source` holds both sides, and `columns` and `format` say how.
struct ParallelFiles : BothSides<std::string> {
  Columns columns;
  // If unset, the file's extension decides. Failing that, it is WMT's XML or tab-separated.
  std::optional<PairFormat> format;
  TextForm form = TextForm::kAny;  // with kPlain, two files may also look like tables

  bool operator==(const ParallelFiles&) const = default;
  std::string name() const { return target.empty() ? source : source + " and " + target; }
  // `format`, or else the format of the file's extension. Nothing if there are two files.
  std::optional<PairFormat> stated_format() const;
};

class PairReader {
 public:
  explicit PairReader(const ParallelFiles& files);

  // Returns false after the last pair. No sentence holds a line feed. Throws an InputError if the
  // files are not of their format, or one file has text after the other's end.
  bool next(TextPair& pair);
  Flaw flaw() const { return last_.flaw; }     // of the last pair that next() gave
  int64_t line() const { return last_.line; }  // where that pair begins in the file

  std::optional<double> fraction_read() const { return source_->fraction_read(); }

 private:
  PairSourcePtr source_;
  PairAsRead last_;
};

}  // namespace attend
