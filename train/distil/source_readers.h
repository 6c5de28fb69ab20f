#pragma once

#include <memory>
#include <optional>
#include <string>

#include "data/dataset.h"

namespace attend {

struct SourceLine {
  std::string tag;        // of a prepared source; may be empty
  std::string text;       // without that tag
  std::string reference;  // may be empty
};

// The sources of one corpus.
class SourceReader {
 public:
  virtual ~SourceReader() = default;

  virtual bool next(SourceLine& line) = 0;  // false after the last
  virtual std::optional<double> fraction_read() const = 0;
};

// Some of the training pairs of `data`, which must outlive the reader. After them come `splices`
// new sources for each, from a Splicer, which have its tag and no reference. None of them is a
// validation or test source.
std::unique_ptr<SourceReader> prepared_sources(const Dataset& data, Range pairs, int64_t splices);
// A file of --text. It is opened when its first line is read.
std::unique_ptr<SourceReader> text_sources(std::string path);

}  // namespace attend
