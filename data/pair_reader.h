#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "data/line_reader.h"
#include "data/side.h"

namespace attend {

using TextPair = BothSides<std::string>;
using ParallelFiles = BothSides<std::string>;  // line n of one translates line n of the other

// Reads two files in step.
class PairReader {
 public:
  explicit PairReader(const ParallelFiles& files);

  // False after the last pair. Throws an InputError if one file ends before the other.
  bool next(TextPair& pair);

  int64_t pairs_read() const { return source_.lines_read(); }
  std::optional<double> fraction_read() const { return source_.fraction_read(); }

 private:
  LineReader source_;
  LineReader target_;
};

// Copies text that can be read only once into two files in `folder`, and returns those.
ParallelFiles spool(const ParallelFiles& pipes, const std::filesystem::path& folder);

}  // namespace attend
