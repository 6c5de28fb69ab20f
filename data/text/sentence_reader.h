#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "data/text/encoding.h"
#include "data/text/line_examples.h"
#include "data/text/line_reader.h"
#include "data/text/markup.h"

namespace attend {

// What is wrong with one line of a file that is otherwise fine.
enum class Flaw : uint8_t {
  kNone,
  kInvalidUtf8,
  kOverlong,   // the line has more than kMostLineBytes, and is cut to that size
  kColumns,    // in a file of pairs: the row's columns, keys or languages do not fit
  kMalformed,  // in a file of pairs: a row that the format does not allow
};

// What a file's lines may be taken for.
enum class TextForm {
  kAny,    // WMT's markup is recognized, and other structured text is refused
  kPlain,  // each line is a sentence, whatever it looks like
};

std::string describe(Flaw flaw);

// Logs one warning for all `lines` of `file` that have this flaw, if there are any. `outcome` says
// what became of those lines, such as "dropped".
void warn_of_flaw(Flaw flaw, const LineExamples& lines, const std::string& file,
                  std::string_view outcome);
inline constexpr std::string_view kReadAsReplacement = "read with U+FFFD in their place";

// The sentences of a user's file in any form that attend takes: its lines, or its segments if it is
// a WMT test set. A file that is truncated, or is not text in a known encoding, is an InputError.
class SentenceReader {
 public:
  // "-" is standard input. `role` and `author` choose among the texts of a test set.
  explicit SentenceReader(const std::string& path, TextForm form = TextForm::kAny,
                          Role role = Role::kSource, std::string author = {});
  explicit SentenceReader(ByteStreamPtr file);

  // Returns false after the last sentence.
  bool next(std::string& sentence);
  Flaw flaw() const { return flaw_; }  // of the last sentence that next() gave

  bool would_wait() const { return lines_ && lines_->would_wait(); }  // for the next line

  // After the last sentence: starts on the next reference in the same test set, and returns whether
  // there is one.
  bool next_version();

  int64_t lines_read() const { return lines_read_; }
  const std::string& name() const { return name_; }  // for messages
  std::optional<double> fraction_read() const { return stream_->fraction_read(); }

 private:
  void start();
  bool next_unchecked(std::string& sentence);

  ByteStreamPtr stream_;
  std::string name_;
  TextForm form_ = TextForm::kAny;
  Role role_ = Role::kSource;
  std::string author_;
  std::optional<LineReader> lines_;  // of plain text
  std::vector<Version> versions_;    // of a test set; the first is being read
  EncodingCheck encoding_;
  Flaw flaw_ = Flaw::kNone;
  int64_t lines_read_ = 0;
};

}  // namespace attend
